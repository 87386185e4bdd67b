// Checks that an architecture can be run, and derives its shapes and the places of its tensors.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "modelfile/model.h"

enum { TENSOR_ALIGNMENT = 16 };

static void declare(NodeLayout *layout, int slot, const char *name, int rows, int columns) {
    layout->tensors[slot] = (Tensor){.name = name,
                                     .rank = columns ? 2 : 1,
                                     .shape = {rows, columns},
                                     .size = (size_t)rows * MAX(columns, 1)};
}

static bool check_width(const Node *node, int multiple, Error *err) {
    if (node->width < 1 || node->width > MAX_NODE_WIDTH)
        return FAIL(err, "width %d is not between 1 and %d", node->width, MAX_NODE_WIDTH);
    if (node->width % multiple)
        return FAIL(err, "width %d is not a multiple of %d", node->width, multiple);
    return true;
}

static bool check_source(const Model *model, int index, int source, const char *role, Error *err) {
    if (source < 0 || source >= index)
        return FAIL(err, "its %s is not an earlier node", role);
    if (model->nodes[source].training_only && !model->nodes[index].training_only)
        return FAIL(err, "its %s %s is for training only", role, model->nodes[source].name);
    return true;
}

static bool check_shortcut(const Model *model, int index, Error *err) {
    const Node *node = &model->nodes[index];
    if (!check_source(model, index, node->shortcut, "shortcut", err))
        return false;
    if (node->input == 0)
        return FAIL(err, "a convolution of the input cannot have a shortcut");
    if (model->nodes[node->shortcut].op != OP_CONV)
        return FAIL(err, "its shortcut is not a convolution");
    const NodeLayout *in = &model->layouts[node->input], *from = &model->layouts[node->shortcut];
    if (from->stride != in->stride || from->bands != in->bands || from->channels != node->width)
        return FAIL(err,
                    "its shortcut has stride %d, %d bands and %d channels; it needs %d, %d and %d",
                    from->stride, from->bands, from->channels, in->stride, in->bands, node->width);
    return true;
}

static bool check_conv(const Model *model, int index, Error *err) {
    const Node *node = &model->nodes[index];
    const NodeLayout *in = &model->layouts[node->input];
    if (node->input != 0 && model->nodes[node->input].op != OP_CONV)
        return FAIL(err, "a convolution must read the input or another convolution");
    if (node->norm != NORM_BATCH && node->norm != NORM_LAYER)
        return FAIL(err, "a convolution needs batch or layer norm");
    if (node->activation != ACTIVATION_RELU && node->activation != ACTIVATION_GLU)
        return FAIL(err, "a convolution's activation must be relu or glu");
    if (node->pool_time < 1 || node->pool_time > 2 || node->pool_bands < 1 || node->pool_bands > 2)
        return FAIL(err, "pooling must be by 1 or 2");
    if (in->bands < node->pool_bands)
        return FAIL(err, "pooling leaves no bands");
    if (in->stride * node->pool_time > model->window)
        return FAIL(err, "pooling leaves no frames of the window's %d", model->window);
    if ((int64_t)(model->window / in->stride) * in->bands * node->width > MAX_NODE_OUTPUT)
        return FAIL(err, "more than %d outputs per window", MAX_NODE_OUTPUT);
    return check_width(node, CHANNEL_MULTIPLE, err) &&
           (node->shortcut < 0 || check_shortcut(model, index, err));
}

static void shape_conv(const Node *node, const NodeLayout *in, NodeLayout *out) {
    int width = node->width;
    out->stride = in->stride * node->pool_time;
    out->bands = in->bands / node->pool_bands;
    out->channels = width;
    out->tensors[CONV_WEIGHT] = (Tensor){.name = "weight",
                                         .rank = 4,
                                         .shape = {width, in->channels, 3, 3},
                                         .size = (size_t)width * in->channels * 9};
    declare(out, CONV_BIAS, "bias", width, 0);
    declare(out, CONV_NORM_WEIGHT, "norm_weight", width, 0);
    declare(out, CONV_NORM_BIAS, "norm_bias", width, 0);
    if (node->norm == NORM_BATCH) {
        declare(out, CONV_MEAN, "running_mean", width, 0);
        declare(out, CONV_VARIANCE, "running_var", width, 0);
    }
    if (node->activation == ACTIVATION_GLU) {
        declare(out, CONV_GATE_WEIGHT, "gate_weight", width, width);
        declare(out, CONV_GATE_BIAS, "gate_bias", width, 0);
    }
}

static void shape_gru(const Node *node, const NodeLayout *in, NodeLayout *out) {
    static const char *const names[2][GRU_SLOTS] = {
        {"weight_ih", "weight_hh", "bias_ih", "bias_hh"},
        {"weight_ih_reverse", "weight_hh_reverse", "bias_ih_reverse", "bias_hh_reverse"}};
    const int columns[GRU_SLOTS] = {in->bands * in->channels, node->width, 0, 0};
    out->bands = 1;
    out->channels = 2 * node->width;
    for (int direction = 0; direction < 2; direction++)
        for (int slot = 0; slot < GRU_SLOTS; slot++)
            declare(out, direction * GRU_SLOTS + slot, names[direction][slot], 3 * node->width,
                    columns[slot]);
}

static void shape_dense(const Node *node, const NodeLayout *in, NodeLayout *out) {
    out->bands = 1;
    out->channels = node->width;
    declare(out, DENSE_WEIGHT, "weight", node->width, in->bands * in->channels);
    declare(out, DENSE_BIAS, "bias", node->width, 0);
}

static bool check_name(const Model *model, int index, Error *err) {
    const char *name = model->nodes[index].name;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length == 0 || name[length])
        return FAIL(err, "a name must be of letters, digits and _");
    return model_find_node(model, name) == index || FAIL(err, "two nodes have this name");
}

static bool shape_node(Model *model, int index, Error *err) {
    Node *node = &model->nodes[index];
    NodeLayout *out = &model->layouts[index];
    if (!check_name(model, index, err))
        return false;
    if ((node->op == OP_INPUT) != (index == 0) || (index == 0 && node->training_only))
        return FAIL(err, "the first node, and no other, must be the input");
    if (node->op != OP_CONV)
        node->shortcut = -1;
    if (index == 0) {
        *out = (NodeLayout){.stride = 1, .bands = model->front_end.bands, .channels = 1};
        return true;
    }
    if (!check_source(model, index, node->input, "input", err))
        return false;
    if (!(node->dropout >= 0 && node->dropout < 1))
        return FAIL(err, "dropout %g is not at least 0 and below 1", node->dropout);

    const NodeLayout *in = &model->layouts[node->input];
    *out = (NodeLayout){.stride = in->stride, .bands = in->bands, .channels = in->channels};
    switch (node->op) {
    case OP_CONV:
        if (!check_conv(model, index, err))
            return false;
        shape_conv(node, in, out);
        return true;
    case OP_GRU:
        if (!check_width(node, CHANNEL_MULTIPLE, err))
            return false;
        shape_gru(node, in, out);
        return true;
    case OP_DENSE:
        if (node->activation != ACTIVATION_NONE && node->activation != ACTIVATION_RELU)
            return FAIL(err, "a dense node's activation must be none or relu");
        if (!check_width(node, 1, err))
            return false;
        shape_dense(node, in, out);
        return true;
    case OP_DROPOUT:
    case OP_REVERSE_GRADIENT:
        return true;
    default:
        return FAIL(err, "unknown layer");
    }
}

static bool check_output(const Model *model, int output, Error *err) {
    int index = model->outputs[output];
    bool required = output <= OUTPUT_ATTENTION;
    if (index < 0 && !required)
        return true;
    if (index < 1 || index >= model->node_count)
        return FAIL(err, "no layer gives it");
    if (required && model->nodes[index].training_only)
        return FAIL(err, "node %s is for training only", model->nodes[index].name);
    const NodeLayout *layout = &model->layouts[index];
    int width = layout->bands * layout->channels;
    int wanted = output == OUTPUT_DOMAIN ? 1 : model->classes.count;
    if (output != OUTPUT_EMBEDDING && width != wanted)
        return FAIL(err, "it is %d wide and should be %d", width, wanted);
    int stride = model->layouts[model->outputs[OUTPUT_EMBEDDING]].stride;
    if (layout->stride != stride)
        return FAIL(err, "its stride is %d and the embedding's is %d", layout->stride, stride);
    return true;
}

static bool check_settings(const Model *model, Error *err) {
    if (!frontend_check(&model->front_end, err))
        return false;
    if (model->classes.count < 1 || model->classes.count > MAX_NODE_WIDTH)
        return FAIL(err, "%d classes; a model has 1 to %d", model->classes.count, MAX_NODE_WIDTH);
    if (model->window < 1 || model->window > MAX_MODEL_WINDOW)
        return FAIL(err, "a window of %d frames; a model has 1 to %d", model->window,
                    MAX_MODEL_WINDOW);
    if (model->node_count < 1 || model->node_count > MAX_NODES)
        return FAIL(err, "%d nodes; a model has 1 to %d", model->node_count, MAX_NODES);
    const Scaling *scaling = &model->scaling;
    if (scaling->kind != SCALING_MINMAX &&
        !(isfinite(scaling->offset_db) && isfinite(scaling->range_db) && scaling->range_db > 0))
        return FAIL(err, "input scaling needs a finite offset and a range above 0");
    if ((model->outputs[OUTPUT_CNN_FRAMES] < 0) != (model->outputs[OUTPUT_CNN_ATTENTION] < 0))
        return FAIL(err, "outputs cnn_frames and cnn_attention come as a pair");
    return true;
}

// Places either the running statistics or the trained tensors from `offset`; returns their end.
static size_t place_tensors(Model *model, bool statistics, size_t offset) {
    for (int i = 0; i < model->node_count; i++)
        for (int slot = 0; slot < MAX_SLOTS; slot++) {
            Tensor *tensor = &model->layouts[i].tensors[slot];
            bool is_statistic =
                model->nodes[i].op == OP_CONV && (slot == CONV_MEAN || slot == CONV_VARIANCE);
            if (tensor->name && is_statistic == statistics) {
                tensor->offset = offset;
                offset += ROUND_UP(tensor->size, TENSOR_ALIGNMENT);
            }
        }
    return offset;
}

bool model_lay_out(Model *model, Error *err) {
    if (!check_settings(model, err))
        return false;
    for (int i = 0; i < model->node_count; i++)
        if (!shape_node(model, i, err))
            return FAIL_IN(err, "node %s", model->nodes[i].name);
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (!check_output(model, output, err))
            return FAIL_IN(err, "output %s", choice_name(OUTPUT_CHOICES, output).text);

    model->trained_count = place_tensors(model, false, 0);
    model->value_count = place_tensors(model, true, model->trained_count);
    if (model->value_count > MAX_MODEL_VALUES)
        return FAIL(err, "%zu parameters; the limit is %d", model->value_count, MAX_MODEL_VALUES);
    free(model->values);
    if (!(model->values = allocate_floats(model->value_count, err)))
        return false;
    memset(model->values, 0, model->value_count * sizeof(float));
    return true;
}
