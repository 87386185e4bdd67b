// Turns the heads' held-out scores into each class's logits and smoothing, and measures the result.
#pragma once

#include "learn/heads.h"

typedef struct {
    int hits, false_alarms, misses;
} Counts;

// A new class's logit is slope * (score - threshold). An old class's is the base's, lowered by
// false_slope * the false head's score where that is positive. If it has a head of its own, the
// higher of the two logits counts, with the former moved to the class's own threshold.
typedef struct {
    int class;
    int head, false_head; // indices into Heads, or -1
    double threshold, slope, false_slope;
    int run;              // rows for which a new class must last
    Counts before, after; // of the examples: by the base, and held out
} Calibration;

// Fills in `calibration`, whose class and heads are set. It drops an old class's own head unless
// that finds what the base misses.
bool calibrate(Calibration *calibration, const Heads *heads, const Rows *rows, const Model *base,
               Error *err);
