// 3x3 convolution with zero padding over [frames][bands][channels], a strip of rows at a time so
// that its temporaries stay in cache. One input channel goes through patches, more through
// Winograd.
#pragma once

#include "kernel/winograd.h"

typedef struct {
    int bands, inputs, outputs; // inputs: 1 or a multiple of 16; outputs: a multiple of 16
    Dtype dtype;                // of the products, with several inputs; int8 implies by_rows
    float *packed;              // [convolution_packed_size]
    int missing_rows; // of the weights and their gradient; see tap_count. 2 needs several inputs
    // For streaming: strips start on any row, and the results do not depend on where. It needs a
    // bias, and cannot add to its output, be trained or take bf16.
    bool by_rows;
} Convolution;

size_t convolution_packed_size(const Convolution *conv);
// weights [outputs][inputs][3][3], each output times `scale` unless that is NULL.
void convolution_pack(const Convolution *conv, const float *weights, const float *scale);
// Makes `conv` take the gradient of a convolution's output to that of its input, from that
// convolution's weights [conv->inputs][conv->outputs][3][3].
void convolution_pack_transposed(const Convolution *conv, const float *weights);

// Strips start on multiples of this, which is even.
int convolution_strip_rows(const Convolution *conv);
// Floats of scratch for any call below.
size_t convolution_scratch_size(const Convolution *conv);

// The strip that starts at row `first`, of an input image with `frames` rows.
Strip convolution_strip(const Convolution *conv, int frames, int first);

// out [strip->rows][bands][outputs] = the convolution + bias (which may be NULL), or += it.
void convolution_forward(const Convolution *conv, const float *image, const Strip *strip,
                         const float *bias, bool add, float *out, float *scratch);

// The weights' gradient is summed over strips into `sums` [convolution_sums_size], which starts
// as zeros, and then added to `gradient` [outputs][inputs][3][3]. With one input channel, a NULL
// `out_gradient` stands for all ones.
size_t convolution_sums_size(const Convolution *conv);
void convolution_sum_strip(const Convolution *conv, const float *image, const Strip *strip,
                           const float *out_gradient, float *sums, float *scratch);
void convolution_add_sums(const Convolution *conv, float *sums, float *gradient);
