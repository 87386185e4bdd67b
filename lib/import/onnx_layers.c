// The ONNX ops with parameters or windows.
#include "base/memory.h"
#include "import/onnx.h"

// `sizes` has the kernel's length along each spatial axis.
static bool read_window(const OnnxCall *call, const int *sizes, Sliding window[2]) {
    const Shape *shape = &call->in[0]->shape;
    const int count = shape->rank - 2;
    Integers strides, dilations, pads;
    if (count != 1 && count != 2)
        return FAIL(call->graph->err, "its input is %s; only 1 or 2 spatial axes are supported",
                    shape_text(shape).text);
    if (!onnx_list(call, "strides", -1, &strides) ||
        !onnx_list(call, "dilations", -1, &dilations) || !onnx_list(call, "pads", -1, &pads))
        return false;
    bool odd_first = onnx_text_is(call, "auto_pad", "", "SAME_LOWER");
    for (int i = 0; i < count; i++) {
        window[i] = (Sliding){sizes[i], strides.count ? strides.items[i] : 1,
                              dilations.count ? dilations.items[i] : 1, pads.items[i],
                              pads.items[count + i]};
        if (odd_first || onnx_text_is(call, "auto_pad", "", "SAME_UPPER"))
            pad_same(&window[i], shape->dims[2 + i], odd_first);
    }
    return true;
}

static const Array *conv(OnnxCall *call) {
    const Array *x = call->in[0], *weight = call->in[1];
    Sliding window[2];
    if (!read_window(call, weight->shape.dims + 2, window))
        return NULL;
    const Array *y = graph_conv(call->graph, x, weight, call->in[2], window);
    if (y && x->shape.dims[1] / weight->shape.dims[1] != onnx_int(call, "group", 1))
        return REFUSE(call->graph, "its groups do not fit its weight and input");
    return y;
}

// A last, partial window is a whole one over more padding. Where no window could then start past
// the input's end, that padding is the same for every length.
static int padding_for_partial_window(const Sliding *sliding, int length) {
    int64_t stride = MAX(sliding->stride, 1);
    int64_t reach = ((int64_t)sliding->size - 1) * sliding->dilation + 1;
    if (reach - sliding->after >= stride)
        return (int)stride - 1;
    int64_t spare = MAX((int64_t)length + sliding->before + sliding->after - reach, 0);
    int64_t last_start = ROUND_UP(spare, stride);
    return last_start < (int64_t)length + sliding->before ? (int)(last_start - spare) : 0;
}

static const Array *pool(OnnxCall *call) {
    const Array *x = call->in[0];
    Node node = node_of(call->variant, 0);
    Integers sizes;
    if (!onnx_list(call, "kernel_shape", -1, &sizes) ||
        !read_window(call, sizes.items, node.window))
        return NULL;
    const int count = x->shape.rank - 2;
    for (int i = 0; i < count; i++)
        if (node.window[i].before || node.window[i].after)
            node.count_padding = onnx_int(call, "count_include_pad", 0);
    if (!onnx_int(call, "ceil_mode", 0))
        return graph_pool(call->graph, x, node);

    // The stated padding may count in an average, but that of a partial window never does.
    for (int i = 0; i < count; i++) {
        Sliding *sliding = &node.window[i];
        int extra = padding_for_partial_window(sliding, call->in[0]->shape.dims[2 + i]);
        if (node.count_padding) {
            x = graph_pad(call->graph, x, 2 + i, sliding->before, sliding->after, 0);
            sliding->before = sliding->after = 0;
        }
        sliding->after += extra;
    }
    node.count_padding = false;
    return graph_pool(call->graph, x, node);
}

static const Array *global_pool(OnnxCall *call) {
    Integers axes = {MAX(call->in[0]->shape.rank - 2, 0), {2, 3, 4, 5}};
    return graph_reduce(call->graph, call->in[0], call->variant, &axes, true);
}

static const Array *matmul(OnnxCall *call) {
    return graph_matmul(call->graph, call->in[0], call->in[1]);
}

static const Array *gemm(OnnxCall *call) {
    Graph *graph = call->graph;
    const Integers turn = {2, {1, 0}};
    const Array *a = call->in[0], *b = call->in[1], *y;
    if (onnx_int(call, "transA", 0))
        a = graph_transpose(graph, a, &turn);
    if (!onnx_int(call, "transB", 0))
        y = graph_matmul(graph, a, b);
    else if (b->data)
        y = graph_dense(graph, a, b, NULL);
    else
        y = graph_matmul(graph, a, graph_transpose(graph, b, &turn));
    y = graph_affine(graph, y, onnx_real(call, "alpha", 1), 0);
    if (!y || !call->in[2])
        return y;
    return graph_binary(graph, y, graph_affine(graph, call->in[2], onnx_real(call, "beta", 1), 0),
                        OP_ADD);
}

static const Array *batch_norm(OnnxCall *call) {
    if (onnx_int(call, "training_mode", 0) || call->node->n_output > 1)
        return REFUSE(call->graph, "it was exported in training mode");
    return graph_batch_norm(call->graph, call->in[0], call->in + 1,
                            onnx_real(call, "epsilon", 1e-5));
}

static const Array *layer_norm(OnnxCall *call) {
    return graph_normalise(call->graph, call->in[0], onnx_int(call, "axis", -1), call->in[1],
                           call->in[2], onnx_real(call, "epsilon", 1e-5));
}

static const Array *instance_norm(OnnxCall *call) {
    Graph *graph = call->graph;
    Shape column = {MAX(call->in[0]->shape.rank - 1, 1), {-1, 1, 1, 1, 1}};
    const Array *weight = graph_reshape(graph, call->in[1], column);
    const Array *bias = graph_reshape(graph, call->in[2], column);
    if (!bias)
        return NULL;
    return graph_normalise(graph, call->in[0], 2, weight, bias, onnx_real(call, "epsilon", 1e-5));
}

// Takes the three gates from `first` on of one direction, from ONNX's order (update, reset, new)
// to PyTorch's.
static const Array *gru_gates(Graph *graph, const Array *stacked, int direction, int first,
                              int width) {
    static const int order[] = {1, 0, 2};
    const Array *rows = graph_slice(graph, stacked, 0, direction, direction + 1, 1), *gates[3];
    for (int i = 0; i < 3; i++) {
        int start = (first + order[i]) * width;
        gates[i] = graph_slice(graph, rows, 1, start, start + width, 1);
    }
    return graph_concat(graph, gates, 3, 1);
}

static bool is_zero(const Array *value) {
    for (size_t i = 0; value->data && i < shape_size(&value->shape); i++)
        if (value->data[i] != 0)
            return false;
    return value->data;
}

// [directions][1][width], from the step at which each direction ends.
static const Array *gru_last_state(Graph *graph, const Array *y, int direction) {
    const Array *states[2];
    int count = y->shape.dims[1];
    for (int d = 0; d < count; d++) {
        int step = d == 1 || direction == DIRECTION_REVERSE ? 0 : y->shape.dims[0] - 1;
        states[d] = graph_slice(graph, graph_slice(graph, y, 0, step, step + 1, 1), 1, d, d + 1, 1);
    }
    return graph_squeeze(graph, graph_concat(graph, states, count, 1), &(Integers){1, {0}});
}

static const Array *gru(OnnxCall *call) {
    enum { INPUT, INPUT_WEIGHT, STATE_WEIGHT, BIASES, LENGTHS, FIRST_STATE };
    Graph *graph = call->graph;
    const Array *const *in = call->in;
    if (!onnx_int(call, "linear_before_reset", 0) || onnx_int(call, "layout", 0) ||
        onnx_attribute(call, "activations") || onnx_attribute(call, "clip") || in[LENGTHS])
        return REFUSE(graph, "only PyTorch's GRU, on unpacked sequences, is supported");
    if (in[FIRST_STATE] && !is_zero(in[FIRST_STATE]))
        return REFUSE(graph, "its first state must be zero");
    int width = onnx_int(call, "hidden_size", 0);
    if (width < 1 || width > MAX_NODE_WIDTH)
        return REFUSE(graph, "its hidden_size must be from 1 to %d", MAX_NODE_WIDTH);
    int direction = onnx_text_is(call, "direction", "", "bidirectional") ? DIRECTION_BOTH
                    : onnx_text_is(call, "direction", "", "reverse")     ? DIRECTION_REVERSE
                                                                         : DIRECTION_FORWARD;
    const Array *parameters[2 * GRU_SLOTS] = {0};
    for (int d = 0; d < (direction == DIRECTION_BOTH ? 2 : 1); d++)
        for (int slot = 0; slot < (in[BIASES] ? GRU_SLOTS : GRU_INPUT_BIAS); slot++) {
            const Array *stacked = in[MIN(INPUT_WEIGHT + slot, BIASES)];
            const Array *gates =
                gru_gates(graph, stacked, d, slot == GRU_STATE_BIAS ? 3 : 0, width);
            if (!gates)
                return NULL;
            parameters[d * GRU_SLOTS + slot] = gates;
        }
    const Array *y = graph_gru(graph, in[INPUT], direction, width, parameters);
    call->out[1] = y ? gru_last_state(graph, y, direction) : NULL;
    return call->out[1] ? y : NULL;
}

const OnnxOp ONNX_LAYER_OPS[] = {
    {"AveragePool", pool, 1, OP_AVERAGE_POOL},
    {"BatchNormalization", batch_norm, 5, 0},
    {"Conv", conv, 2, 0},
    {"GRU", gru, 3, 0},
    {"Gemm", gemm, 2, 0},
    {"GlobalAveragePool", global_pool, 1, OP_REDUCE_MEAN},
    {"GlobalMaxPool", global_pool, 1, OP_REDUCE_MAX},
    {"InstanceNormalization", instance_norm, 3, 0},
    {"LayerNormalization", layer_norm, 2, 0},
    {"MatMul", matmul, 2, 0},
    {"MaxPool", pool, 1, OP_MAX_POOL},
    {0},
};
