// The PSD-ROC as SVG.
#pragma once

#include <stdio.h>

#include "score/statistics.h"

// A chart per PSDS setting, with each class's curve and the combined one. `versus`, which may be
// NULL, adds the combined curve of a second system.
bool plot_rocs(FILE *out, const ClipStatistics *statistics, const Names *classes,
               const ClipStatistics *versus, Error *err);
