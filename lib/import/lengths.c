// Finds whether a network takes clips of any length, by comparing it with itself at another.
#include <string.h>

#include "base/memory.h"
#include "import/network.h"
#include "modelfile/graph.h"

static bool same_attributes(const Node *a, const Node *b) {
    return a->op == b->op && a->input_count == b->input_count &&
           memcmp(a->inputs, b->inputs, a->input_count * sizeof *a->inputs) == 0 &&
           (!OPS[a->op].attributes || fields_match(OPS[a->op].attributes, a, b, &(Error){{0}})) &&
           a->list.rank == b->list.rank && (a->op == OP_RESHAPE || shape_equal(&a->list, &b->list));
}

static bool same_parameters(const Model *model, const Model *other, int index) {
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        size_t size = model->nodes[index].tensors[slot].size;
        if (size != other->nodes[index].tensors[slot].size ||
            (size &&
             memcmp((const void *)model_tensor(model, index, slot),
                    (const void *)model_tensor(other, index, slot), size * sizeof(float)) != 0))
            return false;
    }
    return true;
}

static bool open_reshape(Shape *list, const Shape *other) {
    int open = 0;
    for (int axis = 0; axis < list->rank; axis++)
        open += list->dims[axis] != other->dims[axis];
    for (int axis = 0; open == 1 && axis < list->rank; axis++)
        if (list->dims[axis] != other->dims[axis])
            list->dims[axis] = -1;
    return open <= 1;
}

bool open_lengths(Model *model, const Model *other) {
    if (model->node_count != other->node_count ||
        memcmp(model->outputs, other->outputs, sizeof model->outputs) != 0)
        return false;
    bool needed[MAX_NODES];
    model_find_needed(model, ~0u, needed);
    for (int i = 0; i < model->node_count; i++) {
        Node *node = &model->nodes[i];
        if (!needed[i])
            continue;
        if (!same_attributes(node, &other->nodes[i]) || !same_parameters(model, other, i) ||
            !open_reshape(&node->list, &other->nodes[i].list))
            return false;
    }
    return true;
}

bool fix_length(Model *model, bool per_frame, Error *err) {
    Shape *longer = allocate(model->node_count, sizeof *longer, err);
    if (!longer)
        return false;
    const bool shaped = graph_shapes(model, 2 * model->window, longer);
    bool ok = true;
    for (int output = 0; ok && output < OUTPUT_COUNT; output++) {
        int *index = &model->outputs[output];
        if (*index < 0 || (per_frame && output != OUTPUT_TAGS))
            continue;
        Node node = node_of(OP_RESHAPE, *index);
        node.list = model->nodes[*index].shape;
        if (!shaped || !shape_equal(&longer[*index], &node.list))
            *index = model_add_node(model, NULL, &node, err);
        ok = *index >= 0;
    }
    model->fill_window = true;
    free(longer);
    return ok;
}
