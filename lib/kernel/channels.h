// Sums and affine maps per channel over [pixels][channels]: all that normalisation needs.
// `channels` is a multiple of 16.
#pragma once

#include <stddef.h>

#include "kernel/variant.h"

// a * a_scale + b * b_scale + shift, each factor [channels]; `b` may be NULL.
typedef struct {
    const float *a, *a_scale, *b, *b_scale, *shift;
} Combination;

typedef struct {
    float low, high;
    double sum;
} Range;

typedef struct {
    // Adds the sums of a and of a * b. With a NULL `b`, only the first.
    void (*add_moments)(const float *a, const float *b, int pixels, int channels, float *sums,
                        float *product_sums);
    // `out` may be one of the inputs.
    void (*combine)(const Combination *combination, int pixels, int channels, float *out);

    // These take any count.
    void (*add)(const float *from, size_t count, float *to);
    Range (*range)(const float *values, size_t count);
    // out = (in - offset) * factor
    void (*rescale)(const float *in, size_t count, float offset, float factor, float *out);
} ChannelKernels;

DECLARE_VARIANTS(ChannelKernels, channel_kernels);
