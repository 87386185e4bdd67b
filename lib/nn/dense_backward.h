// The gradients of out = in * weight' + bias over a clip's frames, through BLAS. Internal to
// lib/nn.
#pragma once

#include "nn/layer.h"

// The weight is the layer's tensor `slot`, [outputs][inputs]. Adds to the shard's gradients of it
// and of the bias.
void add_weight_gradients(const OpContext *op, int shard, int slot, int bias_slot, const float *in,
                          const float *out_gradient, int rows);
// Sets the gradient of the clip's input, or adds to it, unless the input has none.
void set_input_gradient(const OpContext *op, int clip, int slot, const float *out_gradient,
                        int rows, bool add);
