// The convolution block, shared by its forward and backward halves. Internal to lib/nn.
//
//     y = convolution(input);  z = norm(y) + shortcut;  output = pool(dropout(activation(z)))
//
// A frequency-dynamic block has no shortcut. Its convolution gives a part per basis kernel, and y
// is their sum, weighted by its second input.
//
// Everything after the convolution happens on a piece of a strip, while that is in the L1 cache.
#pragma once

#include "kernel/activation.h"
#include "kernel/bases.h"
#include "kernel/convolution.h"
#include "kernel/gemm.h"
#include "kernel/stem.h"
#include "nn/layer.h"
#include "nn/norm.h"

typedef struct {
    Convolution conv, transposed;
    Packed gate, gate_transposed;
    Stem stem; // if it has weights, it does the whole block
    float *bias;
    float *panel; // scratch for packing the gate
    Norm folded_norm;
    int channels, row_size; // of y
    int strip_rows, piece_rows;
    bool gated;
    bool folded;     // inference: batch norm is part of the weights, or of the sum of the parts
    bool batch_wide; // training: batch norm needs y of the whole batch before z of any
    bool keeps_y;    // else y is computed again where it is needed
} ConvBlock;

// The pass's memory for a block.
typedef struct {
    Norm norm;       // the batch's
    float *variance; // the batch's, unbiased
    Strided moments; // per forward task: [2][channels]
    Strided sums;    // per shard, when y is not kept: [3][convolution_sums_size]
} ConvShared;

// A thread's memory for a block.
typedef struct {
    float *y, *gradient;       // a strip each
    float *z, *linear, *pairs; // a piece each
    Norm norm;                 // one row's, under layer norm
    float *moments;            // [2][channels]
    float *convolution, *sums;
    float *partial; // a clip's gradients of the tensors after CONV_WEIGHT: [conv_partial_size]
    float *parts, *parts_gradient; // of a strip, and of a clip
} ConvScratch;

// All that a task needs.
typedef struct {
    const OpContext *op;
    ConvBlock block;
    ConvShared shared;
} ConvJob;

ConvJob conv_job(const OpContext *op);
ConvScratch conv_scratch(const ConvJob *job, int thread);

// y of the clip's strip, from memory or computed again.
float *conv_strip_y(const ConvJob *job, const ConvScratch *scratch, int clip, const Strip *strip);
// The convolution alone, with its bias: y, or the parts.
void conv_strip_products(const ConvJob *job, const ConvScratch *scratch, int clip,
                         const Strip *strip, float *out);
// Takes a piece of y, from the clip's row `first` on, as far as the activation's inputs.
Activation conv_piece(const ConvJob *job, const ConvScratch *scratch, int clip, int first, int rows,
                      float *y);

static inline Bases conv_bases(const ConvJob *job, int clip, const Strip *strip) {
    return (Bases){strip->rows, strip->bands, job->op->layer->block.bases, job->block.channels,
                   at(job->op->inputs[1], clip)};
}

// The gate's weights, and four vectors.
static inline size_t conv_partial_size(const ConvBlock *block) {
    return (size_t)block->channels * (block->gated * block->channels + 3) + block->conv.outputs;
}

void block_update_statistics(const OpContext *op, Model *model, double momentum);
