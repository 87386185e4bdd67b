#include "train/inherit.h"

#include <string.h>

#include "labels/match.h"

static bool is_class_head(const Model *model, int node) {
    for (int output = OUTPUT_FRAMES; output <= OUTPUT_CNN_ATTENTION; output++)
        if (model->outputs[output] == node)
            return true;
    return false;
}

// Whether the node reads a bidirectional GRU, whose forward half comes first in each row.
static bool reads_both_directions(const Model *model, const Node *node) {
    do
        node = &model->nodes[node->inputs[0]];
    while (node->op == OP_DROPOUT || node->op == OP_REVERSE_GRADIENT);
    return node->op == OP_GRU && node->direction == DIRECTION_BOTH;
}

// from [filters][3][columns] to [filters][2][columns]. The present row stands in for the next one,
// so a steady sound gives what it gave before, and nothing moves in time.
static void fold_next_row(const float *from, size_t filters, int columns, float *to) {
    for (size_t i = 0; i < filters; i++, from += 3 * columns, to += 2 * columns) {
        memcpy(to, from, 2 * columns * sizeof(float));
        for (int j = 0; j < columns; j++)
            to[columns + j] += from[2 * columns + j];
    }
}

// A class head keeps the rows of the classes that both models have, and a causal model what it has
// a place for. False if the shapes differ in any other way.
static bool copy_tensor(Model *model, int node, const Model *base, int source, int slot) {
    const Tensor *to = &model->nodes[node].tensors[slot];
    const Tensor *from = &base->nodes[source].tensors[slot];
    if (!to->name || !from->name)
        return !to->name && (!from->name || model->causal);
    const bool by_class = is_class_head(model, node) && is_class_head(base, source);
    if (to->rank != from->rank || (!by_class && to->shape[0] != from->shape[0]))
        return false;
    const size_t row = to->size / to->shape[0], old_row = from->size / from->shape[0];
    const bool folds = model->causal && to->rank == 4 && to->shape[2] == 2 && from->shape[2] == 3 &&
                       to->shape[3] == from->shape[3] && 3 * row == 2 * old_row;
    const bool halves =
        model->causal && 2 * row == old_row && reads_both_directions(base, &base->nodes[source]);
    if (row != old_row && !folds && !halves)
        return false;
    for (int i = 0; i < to->shape[0]; i++) {
        const int old = by_class ? class_find(&base->classes, model->classes.items[i]) : i;
        if (old < 0)
            continue;
        const float *values = base->values + from->offset + old * old_row;
        if (folds)
            fold_next_row(values, to->shape[1], to->shape[3], model->values + to->offset + i * row);
        else
            memcpy(model->values + to->offset + i * row, values, row * sizeof(float));
    }
    return true;
}

bool inherit_values(Model *model, const Model *base, Error *err) {
    for (int node = 0; node < model->node_count; node++) {
        int source = model_find_node(base, model->nodes[node].name);
        bool fits = source >= 0;
        for (int slot = 0; fits && slot < MAX_SLOTS; slot++)
            fits = copy_tensor(model, node, base, source, slot);
        if (!fits && !model->nodes[node].training_only)
            return FAIL(err, "the starting model has another architecture: node \"%s\" differs",
                        model->nodes[node].name);
    }
    return true;
}
