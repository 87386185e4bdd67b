// A growing run of mono samples, and rate conversion into one. Zero-initialise both.
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    float *values;
    size_t count, capacity;
} Samples;

// NULL `values` appends zeros.
bool samples_append(Samples *samples, const float *values, size_t count, Error *err);
void samples_free(Samples *samples);

typedef struct {
    struct soxr *soxr; // NULL when the rates are equal
} Resampler;

bool resampler_start(Resampler *resampler, int from_rate, int to_rate, Error *err);
// Appends what is ready to `out`. NULL `values` ends the input and appends the rest.
bool resampler_feed(Resampler *resampler, const float *values, size_t count, Samples *out,
                    Error *err);
void resampler_stop(Resampler *resampler);
