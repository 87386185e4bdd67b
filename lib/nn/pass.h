// The inside of a Pass, shared by its forward and backward halves. Internal to lib/nn.
#pragma once

#include "nn/arena.h"
#include "nn/layer.h"
#include "nn/overlap.h"

// One array per clip, in an arena.
typedef struct {
    Buffer buffer;
    size_t size;   // of one clip's
    size_t stride; // from one clip's to the next; below the size where clips take turns
} Allocation;

typedef struct {
    Allocation output, kept, work, gradient;
    Overlap overlap;
    bool seeded; // the gradient starts as zeros, to which the loss may add
} LayerMemory;

struct Pass {
    const Network *network;
    Pool *pool;
    int clips, shards, layer_count;
    int first_batched; // the layers before it take one clip at a time, through all of them
    LayerMemory *memory;
    OpContext *contexts;
    Shape *shapes;  // per node,
    int frames;     // for an input of this many frames
    float *lasting; // the input and the outputs
    float *passing; // all else
    size_t passing_size;
    Strided gradients;
    float *block;
};
