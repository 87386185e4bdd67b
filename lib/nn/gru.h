// A GRU layer, shared by its forward and backward halves. Internal to lib/nn.
//
// The inputs' products are taken for the whole clip at once; only the state's product is taken step
// by step. That waits for its weights, so a group of clips shares each step.
#pragma once

#include "kernel/gru_cell.h"
#include "nn/linear.h"

enum { GRU_GROUP = 3 };

typedef struct {
    Linear input, state;
    Packed state_transposed; // for the backward pass
} GruWeights;

typedef struct {
    Strided from_input; // per clip, [frames][GATES * width]: products, or their gradients
    float *from_state;  // [frames][clips][GATES * width]: likewise
    float *previous;    // [frames][clips][width]: the state before each frame
    float *carried;     // [clips][width]: the state, or its gradient
    float *converted;
} GruScratch;

// One direction through a group of clips, which the functions below count from 0.
typedef struct {
    const OpContext *op;
    GruWeights weights;
    GruScratch scratch;
    int first, clips, direction;
    int width; // rounded up to whole panels, with units that stay 0
} GruRun;

// Takes a group from clip `first` on, but none from `end` on.
GruRun gru_start(const OpContext *op, int first, int end, int direction, int thread);

static inline int frame_at(const GruRun *run, int step) {
    const bool reverse = run->direction || run->op->layer->node->direction == DIRECTION_REVERSE;
    return reverse ? run->op->frames - 1 - step : step;
}

// The direction's part of a frame of the output, or of its gradient.
static inline float *part_of(const GruRun *run, Strided frames, int clip, int frame) {
    const Node *node = run->op->layer->node;
    return at(frames, run->first + clip) +
           (frame * gru_directions(node) + run->direction) * node->width;
}

static inline float *saved_gates(const GruRun *run, int clip, int frame) {
    const Strided kept = run->op->kept;
    int row = run->direction * run->op->frames + frame;
    return kept.first ? at(kept, run->first + clip) + row * SAVED_GATES * run->width : NULL;
}
