// Finds the hop and rate behind frame times that were rounded for printing.
#pragma once

#include "stream/record.h"

// The time at which a frame starts.
typedef struct {
    int64_t frame;
    double seconds;
} Tick;

// Sets header->hop and header->rate. Common audio rates are preferred while they fit.
bool period_fit(const Tick *ticks, size_t count, Header *header, Error *err);
