// Writes fitted heads into a model's graph.
#pragma once

#include "learn/calibrate.h"

// Changes `model`, which has its features added, to know `classes`: its own, then the new ones.
// `calibrations` [count] are in the order of their classes.
bool assemble(Model *model, const Names *classes, const Rows *rows, const Heads *heads,
              const Calibration *calibrations, int count, Error *err);
