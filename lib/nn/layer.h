// A layer is one or more of a model's nodes, fused. This is what the network needs from each kind.
// Internal to lib/nn.
#pragma once

#include "base/memory.h"
#include "kernel/gemm.h"
#include "modelfile/blocks.h"
#include "nn/network.h"

// A bump allocator: it hands out consecutive, cache-aligned parts of a block. With a NULL base it
// only counts, so one function both sizes and lays out a structure.
typedef struct {
    float *base;
    size_t used;
} Bump;

// Tells the static analyser that this memory is part of a real block.
static inline float *allocated(float *base) {
    if (!base)
        __builtin_unreachable();
    return base;
}
#define BUMP_AT(memory) (&(Bump){.base = allocated(memory)})

static inline float *bump_alloc(Bump *bump, size_t count) {
    float *part = bump->base ? bump->base + bump->used : NULL;
    bump->used += ROUND_UP(count, 16);
    return part;
}

typedef struct LayerOps LayerOps;

// A convolution or dense node, with the nodes after it that it absorbs. Those may be NULL.
typedef struct {
    const Node *node, *norm, *activation;
} Stage;

// A value's axes after the first.
typedef struct {
    int bands, channels;
} Row;

// The slots of a block's tensors. Every other layer's are those of its node.
enum {
    CONV_WEIGHT,
    CONV_BIAS,
    CONV_NORM_WEIGHT,
    CONV_NORM_BIAS,
    CONV_MEAN,
    CONV_VARIANCE,
    CONV_GATE_WEIGHT,
    CONV_GATE_BIAS,
};

typedef struct {
    const LayerOps *ops; // NULL for the input
    const Model *model;
    const Node *node; // the first
    int result;       // the index of the last
    // The nodes that it reads, and the layers that give their values. A fused layer's second input
    // is its shortcut, or the weights of a block's bases.
    int input_nodes[MAX_INPUTS], inputs[MAX_INPUTS], input_count;
    Row in, out;
    const Tensor *tensors[MAX_SLOTS];
    Stage depthwise, stage; // either may be empty; the depthwise one runs first
    Block block;
    const Node *gate; // a block's dense node, or NULL
    Mode mode;        // MODE_INFER too if training changes nothing up to here
    bool streams;     // a row's result must not depend on which rows are computed with it
    Dtype dtype;      // of its products, unless dtype_for knows better
    bool has_int8;    // its precision and the CPU allow that
    float *packed;
} Layer;

struct Network {
    const Model *model;
    Mode mode;
    Layer *layers;
    int layer_count;
    int outputs[OUTPUT_COUNT]; // layers, or -1
    float *packed;
};

// Sets the network's layers and outputs, for the outputs that are wanted: a bit per OUTPUT_*.
bool fuse_layers(Network *network, unsigned wanted, Error *err);

// In floats.
typedef struct {
    size_t packed;  // per network
    size_t shared;  // per pass
    size_t scratch; // per thread
    size_t kept;    // per clip, from the forward pass to the backward
    size_t work;    // per clip, during this layer's backward pass
} Needs;

// An array that each clip, thread or shard has one of.
typedef struct {
    float *first;
    size_t stride;
} Strided;

static inline float *at(Strided arrays, int index) {
    return arrays.first + index * arrays.stride;
}

// One layer's view of a pass.
typedef struct {
    const Layer *layer;
    Pool *pool;
    const Shape *shapes;        // of every node, in this pass
    int clips, frames;          // the length of the first input's first axis
    int known_first, known_end; // with one clip: rows of a convolution that are there already
    Random random;
    float *shared;
    Strided scratch;
    Strided inputs[MAX_INPUTS], output, kept, work;

    // In MODE_STREAM, where `frames` counts only the rows that are new to the output.
    int held_rows;     // of the first input, that come before those
    int64_t first_row; // of the output, within its clip
    float *state;      // a GRU's, before and after these rows

    // The backward pass takes the clips in fixed shards, each with its own sum of the model's
    // gradient, so that no sum's order depends on the threads.
    int shards;
    Strided gradients;
    Strided input_gradients[2], output_gradient; // an input that does not learn has none
    bool add_to_inputs[2];                       // another layer has written that gradient already
} OpContext;

// A layer without weights to pack or memory of its own leaves the first two NULL. The backward
// passes are listed in pass_backward.c, so that inference does not link them and BLAS.
struct LayerOps {
    Needs (*needs)(const Layer *layer, int clips, int frames, int shards);
    void (*pack)(const Layer *layer);
    void (*forward)(OpContext *op);
};

extern const LayerOps block_ops, conv_ops, gru_ops, mask_ops, batch_norm_ops, node_ops;

void block_backward(OpContext *op);
void dense_backward(OpContext *op);
void gru_backward(OpContext *op);
void mask_backward(OpContext *op);
void node_backward(OpContext *op);

// out = the node's function of `in`, which may be `out`. A NULL node copies.
void apply_unary(const Node *node, const float *in, size_t count, float *out);
// One channel of a batch norm as x * scale + shift. A NULL node is the identity.
typedef struct {
    float scale, shift;
} Affine;
Affine batch_norm_affine(const Model *model, const Node *norm, int channel);

// Whether one of the layer's nodes may multiply bytes.
static inline bool allows_int8(const Layer *layer, const Node *node) {
    return layer->has_int8 && names_find(&layer->model->calibration.without_int8, node->name) < 0;
}

// How a node's matrix of this depth is multiplied. Integers pay for their conversion only in a deep
// product.
static inline Dtype dtype_for(const Layer *layer, const Node *node, int depth) {
    if (!node || depth % PANEL)
        return DTYPE_FP32;
    if (depth >= 64 && allows_int8(layer, node))
        return DTYPE_INT8;
    return layer->dtype == DTYPE_INT16 && depth < 32 ? DTYPE_FP32 : layer->dtype;
}

static inline bool has_shortcut(const Layer *layer) {
    return layer->stage.node && layer->input_count > 1 && !layer->block.bases;
}

static inline int frame_size(Row row) {
    return row.bands * row.channels;
}

static inline const float *node_tensor(const Model *model, const Node *node, int slot) {
    return model->values + node->tensors[slot].offset;
}

static inline const float *layer_tensor(const Layer *layer, int slot) {
    return layer->model->values + layer->tensors[slot]->offset;
}

static inline const Shape *input_shape(const OpContext *op, int input) {
    return &op->shapes[op->layer->input_nodes[input]];
}

static inline const Shape *output_shape(const OpContext *op) {
    return &op->shapes[op->layer->result];
}

static inline float *tensor_gradient(const OpContext *op, int shard, int slot) {
    return at(op->gradients, shard) + op->layer->tensors[slot]->offset;
}

// The shard's clips end where the next one's start.
static inline int shard_start(const OpContext *op, int shard) {
    return shard * op->clips / op->shards;
}

// Names this layer's dropout mask for a clip.
static inline uint64_t mask_key(const OpContext *op, int clip) {
    return random_fork(op->random, (uint64_t)clip).state;
}
