// Any number of frames in a bounded number of columns, each with its lowest and highest values.
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { MAX_COLUMNS = 1000 };

// Set `width`, and leave the rest zero.
typedef struct {
    int width;
    int64_t frames;
    int64_t stride; // frames in a column; the last may have fewer
    int columns;
    float *low, *high; // [column][width]
} Overview;

bool overview_add(Overview *overview, const float *frame, Error *err);
void overview_free(Overview *overview);
