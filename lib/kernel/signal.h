// Vector loops over runs of samples.
#pragma once

#include <stdint.h>

#include "kernel/variant.h"

enum { CORRELATE_PAD = 48 };

typedef struct {
    // to += gain * from. The two do not overlap.
    void (*add_scaled)(float *to, const float *from, float gain, int count);
    void (*widen)(float *to, const int16_t *from, int count);
    // Replaces the 16-bit samples at the start of `values` by floats of full scale 1.
    void (*from_16_bit)(float *values, int count);
    // Replaces the pairs at values[2 * i], from i = `first` to below `end`, by values[i], their
    // mean.
    void (*average_pairs)(float *values, int first, int end);
    // values = gain * values within [-limit, limit], rounded to multiples of 2^-15.
    void (*quantize)(float *values, float gain, float limit, int count);
    float (*energy)(const float *values, int count);
    float (*peak)(const float *values, int count);
    // out[row][lag] = the sum over i < taps of in[row][i] * table[lag + i]. `lags` is a multiple of
    // CORRELATE_PAD, and is the length of the rows of both `in` and `out`.
    void (*correlate)(const float *in, int rows, int taps, const float *table, float *out,
                      int lags);
} SignalKernels;

DECLARE_VARIANTS(SignalKernels, signal_kernels);
