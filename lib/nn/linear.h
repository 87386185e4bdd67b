// out = in * weight' + bias over a clip's frames, through BLAS. Internal to lib/nn.
#pragma once

#include <stdbool.h>

typedef struct {
    int inputs, outputs;
    const float *weight, *bias; // [outputs][inputs], [outputs]
} Linear;

void linear_forward(const Linear *linear, const float *in, int frames, float *out);
// Adds to the weight's and the bias's gradients.
void linear_add_gradients(const Linear *linear, const float *in, int frames,
                          const float *out_gradient, float *weight_gradient, float *bias_gradient);
// Sets the input's gradient, or adds to it.
void linear_backward(const Linear *linear, const float *out_gradient, int frames, bool add,
                     float *in_gradient);
