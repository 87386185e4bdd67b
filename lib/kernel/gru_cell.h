// The gates of one GRU step, in PyTorch's equations and order (reset, update, new).
#pragma once

#include "kernel/variant.h"

enum { GATES = 3, SAVED_GATES = 4 };

// `width` is a multiple of 16.
typedef struct {
    // from_input, from_state: [GATES][width], the two products with their biases.
    // saved: [SAVED_GATES][width] for the backward step, or NULL.
    void (*forward)(int width, const float *from_input, const float *from_state, float *state,
                    float *saved);
    // `carried` is the state's gradient from the later step, and becomes the previous state's,
    // less the part that flows through from_state. The last two are [GATES][width].
    void (*backward)(int width, const float *saved, const float *previous,
                     const float *out_gradient, float *carried, float *from_input_gradient,
                     float *from_state_gradient);
} GruKernels;

DECLARE_VARIANTS(GruKernels, gru_kernels);
