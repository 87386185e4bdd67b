// Checks that a whole model can be run, and derives its frame rate and the places of its tensors.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "modelfile/causal.h"
#include "modelfile/graph.h"

enum { TENSOR_ALIGNMENT = 16, MAX_PROBES = 2048 };

static bool check_settings(const Model *model, Error *err) {
    if (!frontend_check(&model->front_end, err))
        return false;
    if (model->classes.count < 1 || model->classes.count > MAX_MODEL_CLASSES)
        return FAIL(err, "%d classes; a model has 1 to %d", model->classes.count,
                    MAX_MODEL_CLASSES);
    if (model->window < 1 || model->window > MAX_MODEL_WINDOW)
        return FAIL(err, "a window of %d frames; a model has 1 to %d", model->window,
                    MAX_MODEL_WINDOW);
    if (model->patch_step < 0 || model->patch_step > model->window)
        return FAIL(err, "patches of %d frames cannot start every %d", model->window,
                    model->patch_step);
    if (model->node_count < 1)
        return FAIL(err, "it has no nodes");
    const Scaling *scaling = &model->scaling;
    if (scaling->kind != SCALING_MINMAX &&
        !(isfinite(scaling->offset_db) && isfinite(scaling->range_db) && scaling->range_db > 0))
        return FAIL(err, "input scaling needs a finite offset and a range above 0");
    const int *outputs = model->outputs;
    if ((outputs[OUTPUT_FRAMES] < 0) == (outputs[OUTPUT_POSTERIORS] < 0))
        return FAIL(err, "it needs one of the outputs frames and posteriors");
    if (model->pooling == POOLING_ATTENTION && outputs[OUTPUT_ATTENTION] < 0)
        return FAIL(err, "output attention: no layer gives it");
    if ((outputs[OUTPUT_CNN_FRAMES] < 0) != (outputs[OUTPUT_CNN_ATTENTION] < 0))
        return FAIL(err, "outputs cnn_frames and cnn_attention come as a pair");
    return true;
}

// An axis varies if it has another length in a window twice as long.
static void mark_varying(Model *model, Shape *shapes) {
    const bool flexible = graph_shapes(model, 2 * model->window, shapes);
    for (int i = 0; i < model->node_count; i++) {
        Node *node = &model->nodes[i];
        node->varying = 0;
        for (int axis = 0; flexible && axis < node->shape.rank; axis++)
            node->varying |= (unsigned)(shapes[i].dims[axis] != node->shape.dims[axis]) << axis;
    }
}

// Lengthens the input until the scores have gained rows twice, and compares those two lengths.
// A network that takes only one length gives its ratio of frames to rows.
static int find_stride(const Model *model, Shape *shapes) {
    const int scores = model->outputs[model_score_output(model)];
    int rows = model->nodes[scores].shape.dims[0], first_gain = 0;
    const int ratio = (int)lround((double)model->window / rows);
    for (int frames = model->window + 1; frames <= model->window + MAX_PROBES; frames++) {
        if (!model->nodes[scores].varying || !graph_shapes(model, frames, shapes))
            break;
        int gained = shapes[scores].dims[0] - rows;
        if (gained > 0 && first_gain)
            return (frames - first_gain) / gained;
        if (gained > 0)
            first_gain = frames;
        rows += gained;
    }
    return ratio;
}

static bool check_output(const Model *model, int output, Error *err) {
    const int index = model->outputs[output];
    if (index < 0)
        return true;
    const Node *node = &model->nodes[index];
    const bool of_training = output >= OUTPUT_CNN_FRAMES && output <= OUTPUT_EXTRA;
    const bool has_rows = !model->patch_step && output != OUTPUT_TAGS;
    if (node->training_only && !of_training)
        return FAIL(err, "node %s is for training only", node->name);
    if (node->varying >> has_rows)
        return FAIL(err, "its width depends on the length of the input");
    int width = model_output_width(model, output);
    int wanted = output == OUTPUT_DOMAIN ? 1 : model->classes.count;
    if (output != OUTPUT_EMBEDDING && output != OUTPUT_EXTRA && width != wanted)
        return FAIL(err, "it is %d wide and should be %d", width, wanted);
    int rows = model->nodes[model->outputs[model_score_output(model)]].shape.dims[0];
    if (has_rows && node->shape.dims[0] != rows)
        return FAIL(err, "it has %d rows per window and the scores have %d", node->shape.dims[0],
                    rows);
    return true;
}

static bool derive_timing(Model *model, Error *err) {
    Shape *shapes = allocate(model->node_count, sizeof *shapes, err);
    if (!shapes)
        return false;
    mark_varying(model, shapes);
    model->stride = model->patch_step ? model->patch_step : find_stride(model, shapes);
    free(shapes);
    return (model->stride >= 1 && model->stride <= model->window) ||
           FAIL(err, "its scores do not have one row per whole number of input frames");
}

// Moves either the running statistics or the trained tensors to `values`, from `offset` on, and
// returns their end. With NULL `values` it only counts.
static size_t place_tensors(Model *model, bool statistics, size_t offset, float *values) {
    for (int i = 0; i < model->node_count; i++) {
        for (int slot = 0; slot < MAX_SLOTS; slot++) {
            Tensor *tensor = &model->nodes[i].tensors[slot];
            if (!tensor->name || tensor->statistic != statistics)
                continue;
            const size_t room = ROUND_UP(tensor->size, TENSOR_ALIGNMENT);
            const size_t kept = tensor->pending || tensor->offset != UNPLACED ? tensor->size : 0;
            if (values && kept)
                memcpy(values + offset, model_tensor(model, i, slot), kept * sizeof(float));
            if (values) {
                memset(values + offset + kept, 0, (room - kept) * sizeof(float));
                tensor->offset = offset;
            }
            offset += room;
        }
    }
    return offset;
}

static bool gather_tensors(Model *model, Error *err) {
    const size_t trained = place_tensors(model, false, 0, NULL);
    const size_t total = place_tensors(model, true, trained, NULL);
    float *values = (model->causal ? allocate_floats_tightly : allocate_floats)(total, err);
    if (!values)
        return false;
    place_tensors(model, false, 0, values);
    place_tensors(model, true, trained, values);
    for (int i = 0; i < model->node_count; i++)
        node_free(&model->nodes[i]);
    model_free_values(model);
    model->values = values;
    model->trained_count = trained;
    model->value_count = total;
    return true;
}

bool model_check(Model *model, Error *err) {
    if (!check_settings(model, err))
        return false;
    for (int i = 0; i < model->node_count; i++)
        if (!graph_check_node(model, i, err))
            return FAIL_IN(err, "node %s", model->nodes[i].name);
    if (!graph_check_size(model, err) || !derive_timing(model, err))
        return false;
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (!check_output(model, output, err))
            return FAIL_IN(err, "output %s", choice_name(OUTPUT_CHOICES, output).text);
    Timing timings[MAX_NODES];
    if (model->causal && !model_timings(model, timings, err))
        return FAIL_IN(err, "the network cannot be causal");
    return true;
}

bool model_lay_out(Model *model, Error *err) {
    return model_check(model, err) && gather_tensors(model, err);
}
