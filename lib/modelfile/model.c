#include "modelfile/model.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "kernel/scan.h"
#include "modelfile/graph.h"

Model *model_empty(Error *err) {
    Model *model = allocate(1, sizeof *model, err);
    for (int output = 0; model && output < OUTPUT_COUNT; output++)
        model->outputs[output] = -1;
    return model;
}

Model *model_start(const FrontEnd *front_end, int window, Error *err) {
    Model *model = model_empty(err);
    if (!model)
        return NULL;
    model->front_end = *front_end;
    model->window = window;
    model->scaling = (Scaling){SCALING_FIXED, .offset_db = 0, .range_db = 1};
    model->pooling = POOLING_MEAN;
    Node input = node_of(OP_INPUT, -1);
    if (window < 1 || window > MAX_MODEL_WINDOW)
        error_set(err, "a window of %d frames; a model has 1 to %d", window, MAX_MODEL_WINDOW);
    else if (frontend_check(front_end, err) && model_add_node(model, "input", &input, err) == 0)
        return model;
    model_free(model);
    return NULL;
}

static bool copy_owned(Model *copy, const Model *model, Error *err) {
    const char *recipe = model->provenance.recipe;
    if (!names_copy(&copy->classes, &model->classes, err) ||
        !profiles_copy(&copy->profiles, &model->profiles, model->classes.count, err) ||
        !names_copy(&copy->calibration.without_int8, &model->calibration.without_int8, err) ||
        (recipe && !(copy->provenance.recipe = copy_text(recipe, err))) ||
        !RESERVE(copy->nodes, copy->node_capacity, model->node_count, err) ||
        !(copy->values = allocate_floats(model->value_count, err)))
        return false;
    copy->node_count = model->node_count;
    memcpy(copy->nodes, model->nodes, model->node_count * sizeof(Node));
    memcpy(copy->values, model->values, model->value_count * sizeof(float));
    return true;
}

Model *model_clone(const Model *model, Error *err) {
    Model *copy = allocate(1, sizeof *copy, err);
    if (!copy)
        return NULL;
    *copy = *model;
    copy->classes = (Names){0};
    copy->profiles = (Profiles){0};
    copy->calibration.without_int8 = (Names){0};
    copy->provenance.recipe = NULL;
    copy->nodes = NULL;
    copy->node_count = 0;
    copy->node_capacity = 0;
    copy->values = NULL;
    if (copy_owned(copy, model, err))
        return copy;
    model_free(copy);
    return NULL;
}

Model *model_for_inference(const Model *model, Error *err) {
    bool kept[MAX_NODES];
    for (int i = 0; i < model->node_count; i++)
        kept[i] = !model->nodes[i].training_only;
    Model *copy = model_clone(model, err);
    if (copy && graph_keep(copy, kept, err))
        return copy;
    model_free(copy);
    return NULL;
}

void model_free_values(Model *model) {
    if (model->mapped_bytes)
        munmap(model->values, model->mapped_bytes);
    else
        free(model->values);
    model->values = NULL;
    model->mapped_bytes = 0;
}

void model_free(Model *model) {
    if (!model)
        return;
    for (int i = 0; i < model->node_count; i++)
        node_free(&model->nodes[i]);
    names_free(&model->classes);
    profiles_free(&model->profiles);
    names_free(&model->calibration.without_int8);
    free(model->provenance.recipe);
    free(model->nodes);
    model_free_values(model);
    free(model);
}

int model_score_output(const Model *model) {
    return model->outputs[OUTPUT_FRAMES] >= 0 ? OUTPUT_FRAMES : OUTPUT_POSTERIORS;
}

int model_stride(const Model *model) {
    return model->stride;
}

int model_lead(const Model *model) {
    return model->patch_step ? (model->window - model->patch_step) / 2 : 0;
}

int model_output_width(const Model *model, int output) {
    const Shape *shape = &model->nodes[model->outputs[output]].shape;
    const bool has_rows = !model->patch_step && output != OUTPUT_TAGS;
    return (int)shape_span(shape, has_rows, shape->rank);
}

bool model_next_tensor(const Model *model, TensorCursor *at) {
    int position = at->tensor ? at->node * MAX_SLOTS + at->slot + 1 : 0;
    for (; position < model->node_count * MAX_SLOTS; position++) {
        at->node = position / MAX_SLOTS;
        at->slot = position % MAX_SLOTS;
        at->tensor = &model->nodes[at->node].tensors[at->slot];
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
        if (!KERNELS(scan_kernels)->all_finite(at.values, at.tensor->size))
            return FAIL(err, "tensor %s holds NaN or infinity", at.name);
    return model_check_variances(model, err);
}

bool model_check_variances(const Model *model, Error *err) {
    for (TensorCursor at = {0}; model_next_tensor(model, &at);) {
        bool is_variance = at.tensor->statistic && at.slot == SLOT_VARIANCE;
        for (size_t i = 0; is_variance && i < at.tensor->size; i++)
            if (at.values[i] < 0)
                return FAIL(err, "tensor %s holds a negative variance", at.name);
    }
    return true;
}
