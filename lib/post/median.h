// The median of the last `length` values; of an even count, the upper of the middle two.
#pragma once

#include "base/error.h"

typedef struct SlidingMedian SlidingMedian;

// Released with free(). It means nothing until `length` values have been pushed.
SlidingMedian *median_create(int length, Error *err);
// Takes O(log length).
float median_push(SlidingMedian *median, float value);
