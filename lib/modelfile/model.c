#include "modelfile/model.h"

#include <string.h>

#include "base/memory.h"
#include "stream/unpack.h"

Model *model_empty(Error *err) {
    Model *model = allocate(1, sizeof *model, err);
    for (int output = 0; model && output < OUTPUT_COUNT; output++)
        model->outputs[output] = -1;
    return model;
}

// A copy of everything but the values.
static Model *copy_description(const Model *model, Error *err) {
    Model *copy = allocate(1, sizeof *copy, err);
    if (!copy)
        return NULL;
    *copy = *model;
    copy->classes = (Names){0};
    copy->profiles = (Profiles){0};
    copy->provenance.recipe = NULL;
    copy->values = NULL;
    const char *recipe = model->provenance.recipe;
    if (names_copy(&copy->classes, &model->classes, err) &&
        profiles_copy(&copy->profiles, &model->profiles, model->classes.count, err) &&
        (!recipe || (copy->provenance.recipe = copy_text(recipe, err))))
        return copy;
    model_free(copy);
    return NULL;
}

Model *model_clone(const Model *model, Error *err) {
    Model *copy = copy_description(model, err);
    if (!copy || !(copy->values = allocate_floats(model->value_count, err))) {
        model_free(copy);
        return NULL;
    }
    memcpy(copy->values, model->values, model->value_count * sizeof(float));
    return copy;
}

Model *model_for_inference(const Model *model, Error *err) {
    Model *copy = copy_description(model, err);
    if (!copy)
        return NULL;
    int moved_to[MAX_NODES];
    copy->node_count = 0;
    for (int i = 0; i < model->node_count; i++) {
        Node node = model->nodes[i];
        moved_to[i] = node.training_only ? -1 : copy->node_count;
        if (node.training_only)
            continue;
        node.input = i > 0 ? moved_to[node.input] : -1;
        node.shortcut = node.shortcut >= 0 ? moved_to[node.shortcut] : -1;
        copy->nodes[copy->node_count++] = node;
    }
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (model->outputs[output] >= 0)
            copy->outputs[output] = moved_to[model->outputs[output]];
    if (!model_lay_out(copy, err)) {
        model_free(copy);
        return NULL;
    }
    for (int i = 0; i < model->node_count; i++)
        for (int slot = 0; moved_to[i] >= 0 && slot < MAX_SLOTS; slot++)
            memcpy(model_tensor(copy, moved_to[i], slot), model_tensor(model, i, slot),
                   model->layouts[i].tensors[slot].size * sizeof(float));
    return copy;
}

void model_free(Model *model) {
    if (!model)
        return;
    names_free(&model->classes);
    profiles_free(&model->profiles);
    free(model->provenance.recipe);
    free(model->values);
    free(model);
}

int model_find_node(const Model *model, const char *name) {
    for (int i = 0; i < model->node_count; i++)
        if (strcmp(model->nodes[i].name, name) == 0)
            return i;
    return -1;
}

bool model_next_tensor(const Model *model, TensorCursor *at) {
    int position = at->tensor ? at->node * MAX_SLOTS + at->slot + 1 : 0;
    for (; position < model->node_count * MAX_SLOTS; position++) {
        at->node = position / MAX_SLOTS;
        at->slot = position % MAX_SLOTS;
        at->tensor = &model->layouts[at->node].tensors[at->slot];
        if (!at->tensor->name)
            continue;
        snprintf(at->name, sizeof at->name, "%s.%s", model->nodes[at->node].name, at->tensor->name);
        at->values = model_tensor(model, at->node, at->slot);
        return true;
    }
    return false;
}

bool model_check_values(const Model *model, Error *err) {
    for (TensorCursor at = {0}; model_next_tensor(model, &at);)
        if (!floats_finite(at.values, at.tensor->size))
            return FAIL(err, "tensor %s holds NaN or infinity", at.name);
    return model_check_variances(model, err);
}

bool model_check_variances(const Model *model, Error *err) {
    for (TensorCursor at = {0}; model_next_tensor(model, &at);) {
        bool is_variance = model->nodes[at.node].op == OP_CONV && at.slot == CONV_VARIANCE;
        for (size_t i = 0; is_variance && i < at.tensor->size; i++)
            if (at.values[i] < 0)
                return FAIL(err, "tensor %s holds a negative variance", at.name);
    }
    return true;
}
