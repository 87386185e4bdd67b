// Building seeded random graphs, and running them by the ops' reference loops.
#pragma once

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "modelfile/model.h"
#include "unit.h"

static Error err;

typedef struct {
    Model *model;
    Random random;
    int last;
} Builder;

static inline int draw(Builder *b, int low, int high) {
    return low + (int)random_below(&b->random, high - low + 1);
}

static inline Shape last_shape(const Builder *b) {
    return b->model->nodes[b->last].shape;
}

// A node that does not fit what is there is left out.
static inline void add(Builder *b, Node node) {
    int index = model_add_node(b->model, NULL, &node, &err);
    b->last = index < 0 ? b->last : index;
}

static inline void fill_parameters(Builder *b) {
    for (TensorCursor at = {0}; model_next_tensor(b->model, &at);) {
        const double fan_in = (double)at.tensor->size / at.tensor->shape[0];
        const bool positive = at.tensor->statistic && at.slot == SLOT_VARIANCE;
        for (size_t i = 0; i < at.tensor->size; i++)
            at.values[i] = (float)(positive ? random_uniform(&b->random, 0.5, 2)
                                            : random_uniform(&b->random, -1.5, 1.5) / sqrt(fan_in));
    }
}

// The caller frees the value of node `last`.
static inline float *by_reference(const Model *model, const Shape *shapes, const float *input,
                                  int last) {
    float *values[MAX_NODES] = {0};
    for (int index = 0; index <= last; index++) {
        const Node *node = &model->nodes[index];
        assert_ok(values[index] = allocate_floats(shape_size(&shapes[index]), &err), err);
        Operands operands = {node, .out = &shapes[index], .y = values[index]};
        for (int i = 0; i < node->input_count; i++) {
            operands.in[i] = &shapes[node->inputs[i]];
            operands.x[i] = values[node->inputs[i]];
        }
        for (int slot = 0; slot < MAX_SLOTS; slot++)
            operands.parameters[slot] = model_tensor(model, index, slot);
        if (index)
            OPS[node->op].reference(&operands);
        else
            memcpy(values[0], input, shape_size(&shapes[0]) * sizeof(float));
    }
    for (int index = 0; index < last; index++)
        free(values[index]);
    return values[last];
}
