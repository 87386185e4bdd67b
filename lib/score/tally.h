// Hits and errors, kept per clip so that clips can be resampled.
#pragma once

#include <stddef.h>

#include "base/error.h"

// How often each clip counts; NULL counts each once.
typedef const int *Weights;

static inline int weight_of(Weights weights, int clip) {
    return weights ? weights[clip] : 1;
}

typedef struct {
    int clip, hits, false_alarms, references;
} Tally;

// Zero-initialise it.
typedef struct {
    Tally *items;
    size_t count, capacity;
} Tallies;

typedef struct {
    double hits, false_alarms, references;
} Counts;

bool tallies_add(Tallies *tallies, Tally tally, Error *err);
Counts tallies_sum(const Tallies *tallies, Weights weights);

// NAN without references.
double counts_f1(Counts counts);
// The mean of the values that are not NAN.
double macro_mean(const double *values, int count);
