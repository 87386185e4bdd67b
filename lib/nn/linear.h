// A weight matrix and its bias, laid out for the GEMM kernel. They may have any size. Internal to
// lib/nn.
#pragma once

#include "nn/layer.h"

typedef struct {
    int inputs, outputs;
    int given_inputs;    // that have weights; those of any further inputs are 0
    Packed packed;       // both sides are rounded up to whole panels
    float *bias, *panel; // the second is scratch for linear_pack
} Linear;

// The dtype is fp32 unless `inputs` is a multiple of PANEL. `bound` is as in Packed.
Linear linear_lay_out(int inputs, int outputs, Dtype dtype, float bound, Bump *bump);

// Output j's weights are [channels][taps] and become [taps][channels]. NULL is all zeros.
typedef struct {
    const float *weights;
    float scale, bias;
} Column;
typedef Column ColumnSource(const void *context, int output);
void linear_pack(const Linear *linear, int taps, ColumnSource *source, const void *context);

// The product from in [groups][rows][inputs] to out [groups][rows][outputs], for the caller to
// adjust and run; see converted_gemm. `scratch` holds as many floats as `in`.
Gemm linear_gemm(const Linear *linear, const float *in, int groups, int rows, float *out,
                 float *scratch);
