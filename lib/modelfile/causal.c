#include "modelfile/causal.h"

#include "base/memory.h"

static bool lists_time(const Node *node) {
    for (int i = 0; i < node->list.rank; i++)
        if (node->list.dims[i] == 0)
            return true;
    return false;
}

// Whether the node, whose first axis is time, needs no more than a few later rows of its inputs.
static bool is_causal(const Model *model, const Node *node) {
    const Node *input = &model->nodes[node->inputs[0]];
    switch (node->op) {
    case OP_GRU:
        return node->direction == DIRECTION_FORWARD;
    case OP_MATMUL:
        return node->shape.rank > 2 || !model->nodes[node->inputs[1]].varying;
    case OP_DENSE:
    case OP_BATCH_NORM:
        return node->shape.rank > 1;
    case OP_REDUCE_MEAN:
    case OP_REDUCE_SUM:
    case OP_REDUCE_MAX:
        return !lists_time(node);
    case OP_RESHAPE:
        return node->shape.dims[0] == input->shape.dims[0];
    case OP_LAYER_NORM:
    case OP_SOFTMAX:
    case OP_CONCAT:
    case OP_SLICE:
    case OP_PAD:
    case OP_REPEAT:
        return node->axis > 0;
    default:
        return true;
    }
}

static bool time_node(const Model *model, int index, Timing *timings, Error *err) {
    const Node *node = &model->nodes[index];
    Timing *timing = &timings[index];
    int rows = 0; // of the inputs, per window
    for (int i = 0; i < node->input_count; i++) {
        const Timing in = timings[node->inputs[i]];
        const int in_rows = model->nodes[node->inputs[i]].shape.dims[0];
        if (in.step && timing->step && (in.step != timing->step || in_rows != rows))
            return FAIL(err, "its inputs differ in their frame rate or length");
        if (in.step) {
            *timing = (Timing){in.step, timing->step ? MAX(in.reach, timing->reach) : in.reach};
            rows = in_rows;
        }
    }
    if (!timing->step)
        return true;
    if (node->varying != 1 || !is_causal(model, node))
        return FAIL(err, "this %s looks at the whole window", OPS[node->op].name);
    const Sliding *down = &node->window[0]; // of one row, unless it is a convolution or pooling
    const int span = (down->size - 1) * down->dilation;
    if (down->before + down->after + down->stride != span + 1)
        return FAIL(err, "its padding in time does not leave it one row per stride");
    timing->reach += (span - down->before) * timing->step;
    timing->step *= down->stride;
    return (timing->step <= model->window && timing->reach < model->window) ||
           FAIL(err, "it looks further ahead than a window");
}

bool model_timings(const Model *model, Timing *timings, Error *err) {
    if (model->patch_step || model->outputs[OUTPUT_TAGS] >= 0)
        return FAIL(err, "it scores whole windows");
    if (model->scaling.kind != SCALING_FIXED)
        return FAIL(err, "its input scaling looks at the whole window; the fixed one does not");
    if (model->fill_window || model->min_window)
        return FAIL(err, "it fills up short clips, which are known to be short only at their end");
    timings[0] = (Timing){1, 0};
    for (int index = 1; index < model->node_count; index++) {
        timings[index] = (Timing){0};
        if (!model->nodes[index].training_only && !time_node(model, index, timings, err))
            return FAIL_IN(err, "node %s", model->nodes[index].name);
    }
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        const int node = model->outputs[output];
        if (node >= 0 && !model->nodes[node].training_only && timings[node].step != model->stride)
            return FAIL(err, "node %s does not have a row per frame", model->nodes[node].name);
    }
    return true;
}

int model_reach(const Model *model) {
    Timing timings[MAX_NODES];
    Error ignored; // model_lay_out has checked
    int64_t reach = 0;
    if (!model_timings(model, timings, &ignored))
        return 0;
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (model->outputs[output] >= 0)
            reach = MAX(reach, timings[model->outputs[output]].reach);
    return (int)reach;
}

double model_look_ahead(const Model *model) {
    const FrontEnd *front_end = &model->front_end;
    // Pre-emphasis reads one sample more.
    const int past_start = frontend_window_length(front_end) - frontend_lead(front_end) +
                           (front_end->preemphasis != 0);
    const int64_t samples =
        (int64_t)(model_reach(model) - model->stride) * front_end->hop + past_start;
    return (double)MAX(samples, 0) / front_end->rate;
}

static bool sees_next_row(const Node *node) {
    const Sliding *down = &node->window[0];
    return node->op == OP_CONV && down->size == 3 && down->stride == 1 && down->dilation == 1 &&
           down->before == 1 && down->after == 1;
}

bool model_make_causal(Model *model, double look_ahead, Error *err) {
    for (Node *node = model->nodes; node < model->nodes + model->node_count; node++)
        if (node->op == OP_GRU && node->direction == DIRECTION_BOTH)
            node->direction = DIRECTION_FORWARD;
    model->causal = true;
    if (!model_lay_out(model, err))
        return false;
    for (int index = model->node_count - 1; model_look_ahead(model) > look_ahead; index--) {
        if (index == 0)
            return FAIL(err, "this network and front end need at least %g s",
                        model_look_ahead(model));
        Node *node = &model->nodes[index];
        if (sees_next_row(node) && !node->training_only)
            node->window[0] = (Sliding){.size = 2, .stride = 1, .dilation = 1, .before = 1};
    }
    return model_lay_out(model, err);
}
