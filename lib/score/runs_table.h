// Several runs' scores as a table.
#pragma once

#include "score/runs.h"

// A row per system, or per system and class, with each figure's mean and deviation. With a
// `baseline` (else -1) that runs_subtract has taken off, the other systems get the mean's 95%
// interval instead. A system that has none of the figures is an error.
bool runs_print(FILE *out, const Runs *runs, const Names *figures, bool per_class, int baseline,
                Error *err);
