// A model's nodes: adding and removing them, and their shapes for an input of any length.
#include "modelfile/graph.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static double product_of(const int *lengths, int rank) {
    double product = 1;
    for (int axis = 0; axis < rank; axis++)
        product *= lengths[axis];
    return product;
}

// `shapes` holds the earlier nodes'; with NULL, they are those for a whole window.
static bool shape_of(const Model *model, int index, int frames, const Shape *shapes, Shape *out,
                     Error *err) {
    const Node *node = &model->nodes[index];
    if (node->op == OP_INPUT) {
        *out = (Shape){3, {frames, model->front_end.bands, 1}};
        return true;
    }
    const Shape *in[MAX_INPUTS];
    for (int i = 0; i < node->input_count; i++)
        in[i] = shapes ? &shapes[node->inputs[i]] : &model->nodes[node->inputs[i]].shape;
    // Parameters fit one count of channels, even where those lie along time.
    if (shapes && node->input_count && OPS[node->op].parameters &&
        shape_channels(in[0]) != shape_channels(&model->nodes[node->inputs[0]].shape))
        return false;
    const int limit = shapes ? INT_MAX : MAX_NODE_OUTPUT;
    if (!OPS[node->op].shape(node, in, out, err))
        return false;
    return product_of(out->dims, out->rank) <= limit ||
           FAIL(err, "more than %d outputs per window", limit);
}

bool graph_shapes(const Model *model, int frames, Shape *shapes) {
    Error ignored;
    for (int i = 0; i < model->node_count; i++)
        if (!shape_of(model, i, frames, shapes, &shapes[i], &ignored))
            return false;
    return true;
}

bool model_shapes(const Model *model, int frames, Shape *shapes) {
    if (!graph_shapes(model, frames, shapes))
        return false;
    for (int i = 0; i < model->node_count; i++) {
        const Node *node = &model->nodes[i];
        for (int axis = 0; axis < node->shape.rank; axis++) {
            int spare = node->shape.dims[axis] - shapes[i].dims[axis];
            if (spare < 0 || (spare > 0 && !(node->varying >> axis & 1)))
                return false;
        }
    }
    return true;
}

static bool check_name(const Model *model, int index, Error *err) {
    const char *name = model->nodes[index].name, *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == name || *end)
        return FAIL(err, "a name must be of letters, digits and _");
    return model_find_node(model, name) == index || FAIL(err, "two nodes have this name");
}

static bool check_inputs(const Model *model, int index, Error *err) {
    const Node *node = &model->nodes[index];
    if ((node->op == OP_INPUT) != (index == 0) || (index == 0 && node->training_only))
        return FAIL(err, "the first node, and no other, must be the input");
    if (node->input_count < OPS[node->op].min_inputs ||
        node->input_count > OPS[node->op].max_inputs)
        return FAIL(err, "%s does not take %d inputs", OPS[node->op].name, node->input_count);
    for (int i = 0; i < node->input_count; i++) {
        int source = node->inputs[i];
        if (source < 0 || source >= index)
            return FAIL(err, "its input is not an earlier node");
        if (model->nodes[source].training_only && !node->training_only)
            return FAIL(err, "its input %s is for training only", model->nodes[source].name);
    }
    return true;
}

// A tensor whose size is unchanged keeps its place. Any other is left with none.
static bool declare_parameters(Model *model, int index, Error *err) {
    Node *node = &model->nodes[index];
    Tensor fresh[MAX_SLOTS] = {0};
    if (OPS[node->op].parameters)
        OPS[node->op].parameters(
            node, node->input_count ? &model->nodes[node->inputs[0]].shape : NULL, fresh);
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        Tensor *old = &node->tensors[slot], *tensor = &fresh[slot];
        double size = tensor->name ? product_of(tensor->shape, tensor->rank) : 0;
        if (size > MAX_MODEL_VALUES)
            return FAIL(err, "%.0f parameters; the limit is %d", size, MAX_MODEL_VALUES);
        tensor->size = (size_t)size;
        tensor->offset = tensor->size == old->size ? old->offset : UNPLACED;
        if (tensor->size == old->size)
            tensor->pending = old->pending;
        else
            free(old->pending);
        *old = *tensor;
    }
    return true;
}

bool graph_check_node(Model *model, int index, Error *err) {
    Node *node = &model->nodes[index];
    const Op *op = &OPS[node->op];
    if (op->list_key && (node->list.rank < 1 || node->list.rank > MAX_RANK))
        return FAIL(err, "%s: it needs 1 to %d numbers", op->list_key, MAX_RANK);
    return check_name(model, index, err) && check_inputs(model, index, err) &&
           (!op->attributes || fields_check(op->attributes, node, err)) &&
           shape_of(model, index, model->window, NULL, &node->shape, err) &&
           declare_parameters(model, index, err);
}

int model_declare_node(Model *model, const char *name, const Node *node, Error *err) {
    const int index = model->node_count;
    Node copy = *node; // `node` may lie in the array that is about to move
    memset(copy.tensors, 0, sizeof copy.tensors);
    if (index == MAX_NODES) {
        error_set(err, "more than %d nodes", MAX_NODES);
        return -1;
    }
    int length = name ? snprintf(copy.name, sizeof copy.name, "%s", name)
                      : snprintf(copy.name, sizeof copy.name, "%s_%d", OPS[copy.op].name, index);
    for (int number = index + 1; !name && model_find_node(model, copy.name) >= 0; number++)
        snprintf(copy.name, sizeof copy.name, "%s_%d", OPS[copy.op].name, number);
    if (!RESERVE(model->nodes, model->node_capacity, index + 1, err))
        return -1;
    model->nodes[model->node_count++] = copy;
    if (length >= NODE_NAME_SIZE)
        error_set(err, "the name is too long");
    else if (graph_check_node(model, index, err))
        return index;
    error_prefix(err, "node %s", copy.name);
    model->node_count--;
    return -1;
}

int model_add_node(Model *model, const char *name, const Node *node, Error *err) {
    int index = model_declare_node(model, name, node, err);
    if (index < 0 || !graph_check_size(model, err))
        return -1;
    for (Tensor *tensor = model->nodes[index].tensors;
         tensor < model->nodes[index].tensors + MAX_SLOTS; tensor++)
        if (tensor->name && !(tensor->pending = allocate(tensor->size, sizeof(float), err)))
            return -1;
    return index;
}

bool graph_check_size(const Model *model, Error *err) {
    size_t count = 0;
    for (int i = 0; i < model->node_count; i++)
        for (int slot = 0; slot < MAX_SLOTS; slot++)
            count += model->nodes[i].tensors[slot].size;
    return count <= MAX_MODEL_VALUES ||
           FAIL(err, "%zu parameters; the limit is %d", count, MAX_MODEL_VALUES);
}

void model_find_needed(const Model *model, unsigned outputs, bool *needed) {
    memset(needed, 0, model->node_count * sizeof *needed);
    needed[0] = true;
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (outputs >> output & 1 && model->outputs[output] >= 0)
            needed[model->outputs[output]] = true;
    for (int index = model->node_count - 1; index > 0; index--)
        for (int i = 0; needed[index] && i < model->nodes[index].input_count; i++)
            needed[model->nodes[index].inputs[i]] = true;
}

void node_free(Node *node) {
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        free(node->tensors[slot].pending);
        node->tensors[slot].pending = NULL;
    }
}

bool graph_keep(Model *model, const bool *kept, Error *err) {
    int moved_to[MAX_NODES], count = 0;
    for (int index = 0; index < model->node_count; index++) {
        Node *node = &model->nodes[index];
        moved_to[index] = kept[index] ? count : -1;
        for (int i = 0; i < node->input_count; i++)
            node->inputs[i] = moved_to[node->inputs[i]];
        if (kept[index])
            model->nodes[count++] = *node;
        else
            node_free(node);
    }
    model->node_count = count;
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (model->outputs[output] >= 0)
            model->outputs[output] = moved_to[model->outputs[output]];
    return model_lay_out(model, err);
}

bool model_prune(Model *model, Error *err) {
    bool needed[MAX_NODES];
    model_find_needed(model, ~0u, needed);
    return graph_keep(model, needed, err);
}

int model_find_node(const Model *model, const char *name) {
    for (int i = 0; i < model->node_count; i++)
        if (strcmp(model->nodes[i].name, name) == 0)
            return i;
    return -1;
}
