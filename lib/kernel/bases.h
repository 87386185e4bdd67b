// The weighted sum of a frequency-dynamic convolution (Nam et al. 2022): each band has its own
// weights for the results of a few basis kernels.
#pragma once

#include "kernel/variant.h"

// `parts` are [rows][bands][bases][channels], and sums [rows][bands][channels].
typedef struct {
    int rows, bands, bases, channels; // channels in multiples of 16
    const float *weights;             // [bands][bases]
} Bases;

typedef struct {
    void (*forward)(const Bases *bases, const float *parts, float *sum);
    // Sets the parts' gradient.
    void (*to_parts)(const Bases *bases, const float *sum_gradient, float *parts_gradient);
    // Adds to the weights' gradient.
    void (*to_weights)(const Bases *bases, const float *sum_gradient, const float *parts,
                       float *weights_gradient);
} BasisKernels;

DECLARE_VARIANTS(BasisKernels, basis_kernels);
