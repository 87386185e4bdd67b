// Systems' scores as SVG.
#pragma once

#include "score/runs.h"

// A chart per figure, with each system's mean and one standard deviation to either side.
bool plot_runs(FILE *out, const Runs *runs, const Names *figures, Error *err);
