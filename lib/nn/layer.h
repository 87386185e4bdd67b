// What the network needs from each kind of node. Internal to lib/nn.
#pragma once

#include "base/memory.h"
#include "kernel/product.h"
#include "nn/network.h"

// Hands out consecutive, cache-aligned parts of a block. With a NULL base it only counts, so one
// function both sizes and lays out a structure.
typedef struct {
    float *base;
    size_t used;
} Carver;

// Tells the static analyser that this memory is carved from a real block.
static inline float *allocated(float *base) {
    if (!base)
        __builtin_unreachable();
    return base;
}
#define CARVER_AT(memory) (&(Carver){.base = allocated(memory)})

static inline float *carve(Carver *carver, size_t count) {
    float *part = carver->base ? carver->base + carver->used : NULL;
    carver->used += ROUND_UP(count, 16);
    return part;
}

typedef struct LayerOps LayerOps;

typedef struct {
    const LayerOps *ops; // NULL for the input, and for a node that this mode does not run
    const Model *model;
    int index;
    const Node *node;
    const NodeLayout *in, *out;
    Mode mode;
    Cell cell; // of its products, unless cell_for knows better
    float *packed;
} Layer;

// In floats.
typedef struct {
    size_t packed;  // per network
    size_t shared;  // per pass
    size_t scratch; // per thread
    size_t kept;    // per clip, from the forward pass to the backward
    size_t work;    // per clip, during this node's backward pass
} Needs;

// An array that each clip, thread or shard has one of.
typedef struct {
    float *first;
    size_t stride;
} Each;

static inline float *at(Each each, int index) {
    return each.first + index * each.stride;
}

// One node's view of a pass.
typedef struct {
    const Layer *layer;
    Pool *pool;
    int clips, frames; // frames of this node's input
    Random random;
    float *shared;
    Each scratch;
    Each input, shortcut, output, kept, work;

    // The backward pass takes the clips in shards: fixed runs, each with its own sum of the
    // model's gradient, so that no sum's order depends on the threads.
    int shards;
    Each gradients;
    Each input_gradient, shortcut_gradient, output_gradient; // the model's input has none
    bool add_to_input, add_to_shortcut; // another node has written that gradient already
} Step;

// A node without weights to pack or memory of its own leaves the first two NULL.
struct LayerOps {
    Needs (*needs)(const Layer *layer, int clips, int frames, int shards);
    void (*pack)(const Layer *layer);
    void (*forward)(Step *step);
    void (*backward)(Step *step);
};

extern const LayerOps conv_ops, gru_ops, dense_ops, mask_ops;

// How a matrix of this depth is multiplied. Integers pay for their conversion only in a deep
// product, and bytes are too coarse for gradients.
static inline Cell cell_for(const Layer *layer, int depth) {
    if (layer->cell == CELL_PAIR && layer->mode == MODE_INFER && depth >= 64)
        return CELL_QUAD;
    return layer->cell == CELL_WORDS && depth < 32 ? CELL_FLOAT : layer->cell;
}

static inline int frame_size(const NodeLayout *layout) {
    return layout->bands * layout->channels;
}

static inline const float *layer_tensor(const Layer *layer, int slot) {
    return model_tensor(layer->model, layer->index, slot);
}

static inline float *tensor_gradient(const Step *step, int shard, int slot) {
    return at(step->gradients, shard) + step->layer->out->tensors[slot].offset;
}

// The shard's clips end where the next one's start.
static inline int shard_start(const Step *step, int shard) {
    return shard * step->clips / step->shards;
}

// Names this node's dropout mask for a clip.
static inline uint64_t mask_key(const Step *step, int clip) {
    return random_fork(step->random, (uint64_t)clip).state;
}
