// The PSD-ROC as SVG.
#pragma once

#include <stdio.h>

#include "score/evidence.h"

// A chart per PSDS setting, with each class's curve and the combined one. `versus`, which may be
// NULL, adds the combined curve of a second system.
bool plot_rocs(FILE *out, const Evidence *evidence, const Names *classes, const Evidence *versus,
               Error *err);
