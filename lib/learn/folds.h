// Splits the examples for cross-validation.
#pragma once

#include "learn/rows.h"

enum { MAX_FOLDS = 10 };

// Sets each segment's fold, below `count`. A class is spread evenly, and the examples of one
// recording stay together, unless it holds all of a class.
bool folds_assign(Rows *rows, int count, Error *err);
