// TFLite's operators. The numbers in option() are fields of each operator's own table of options.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "import/tflite.h"

static int option(const TfliteCall *call, int field, int fallback) {
    int64_t number = flat_integer(call->options, field, 4, fallback);
    return (int)MIN(MAX(number, -(1 << 30)), 1 << 30);
}

static int byte_option(const TfliteCall *call, int field) {
    return (int)flat_integer(call->options, field, 1, 0);
}

enum { FUSED_RELU = 1, FUSED_RELU_1, FUSED_RELU_6, FUSED_TANH };

const Array *tflite_activate(Graph *graph, const Array *x, int function) {
    switch (function) {
    case FUSED_RELU:
        return graph_unary(graph, x, OP_RELU);
    case FUSED_RELU_1:
        return graph_clip(graph, x, -1, 1);
    case FUSED_RELU_6:
        return graph_clip(graph, x, 0, 6);
    case FUSED_TANH:
        return graph_unary(graph, x, OP_TANH);
    default:
        return x ? REFUSE(graph, "fused activation %d is not supported", function) : NULL;
    }
}

static const Integers CHANNELS_FIRST = {4, {0, 3, 1, 2}}, CHANNELS_LAST = {4, {0, 2, 3, 1}};

// Convolutions and pools alike start with their padding and strides, the width's first.
static void read_window(const TfliteCall *call, const int sizes[2], const int dilations[2],
                        Sliding window[2]) {
    enum { PADDING_SAME };
    for (int i = 0; i < 2; i++) {
        window[i] = (Sliding){sizes[i], option(call, 2 - i, 0), dilations[i], 0, 0};
        if (byte_option(call, 0) == PADDING_SAME)
            pad_same(&window[i], call->in[0]->shape.dims[1 + i], false);
    }
}

// The weight is [out][height][width][in / groups] or, if depthwise, [1][height][width][out].
static const Array *conv(TfliteCall *call) {
    Graph *graph = call->graph;
    const int depthwise = call->variant;
    const int dilations[] = {option(call, 5 + depthwise, 1), option(call, 4 + depthwise, 1)};
    Sliding window[2];
    read_window(call, call->in[1]->shape.dims + 1, dilations, window);
    const Array *weight = graph_transpose(
        graph, call->in[1], depthwise ? &(const Integers){4, {3, 0, 1, 2}} : &CHANNELS_FIRST);
    const Array *x = graph_transpose(graph, call->in[0], &CHANNELS_FIRST);
    return graph_transpose(graph, graph_conv(graph, x, weight, call->in[2], window),
                           &CHANNELS_LAST);
}

static const Array *pool(TfliteCall *call) {
    Node node = node_of(call->variant, 0);
    read_window(call, (int[]){option(call, 4, 0), option(call, 3, 0)}, (int[]){1, 1}, node.window);
    const Array *x = graph_transpose(call->graph, call->in[0], &CHANNELS_FIRST);
    return graph_transpose(call->graph, graph_pool(call->graph, x, node), &CHANNELS_LAST);
}

static const Array *fully_connected(TfliteCall *call) {
    const Array *x = call->in[0], *weight = call->in[1];
    if (byte_option(call, 1))
        return REFUSE(call->graph, "shuffled weights are not supported");
    if (!byte_option(call, 2))
        x = graph_reshape(call->graph, x, (Shape){2, {-1, weight->shape.dims[1]}});
    return graph_dense(call->graph, x, weight, call->in[2]);
}

static const Array *identity(TfliteCall *call) {
    return call->in[0];
}

static const Array *unary(TfliteCall *call) {
    return graph_unary(call->graph, call->in[0], call->variant);
}

static const Array *activation(TfliteCall *call) {
    return tflite_activate(call->graph, call->in[0], call->variant);
}

static const Array *leaky_relu(TfliteCall *call) {
    const Array *slope = constant_scalar(call->graph, flat_float(call->options, 0, 0));
    return graph_prelu(call->graph, call->in[0], slope);
}

static const Array *prelu(TfliteCall *call) {
    return graph_prelu(call->graph, call->in[0], call->in[1]);
}

static const Array *gelu(TfliteCall *call) {
    return graph_gelu(call->graph, call->in[0], byte_option(call, 0));
}

// The variant is twice the exponent.
static const Array *power(TfliteCall *call) {
    return graph_power(call->graph, call->in[0], call->variant / 2.0);
}

static const Array *binary(TfliteCall *call) {
    return graph_binary(call->graph, call->in[0], call->in[1], call->variant);
}

static const Array *softmax(TfliteCall *call) {
    const Array *x = graph_affine(call->graph, call->in[0], flat_float(call->options, 0, 0), 0);
    return graph_softmax(call->graph, x, -1);
}

static const Array *reduce(TfliteCall *call) {
    Integers axes;
    if (!constant_integers(call->graph, call->in[1], &axes))
        return NULL;
    return graph_reduce(call->graph, call->in[0], call->variant, &axes, byte_option(call, 0));
}

static const Array *reshape(TfliteCall *call) {
    Graph *graph = call->graph;
    Integers list;
    Shape shape;
    bool listed = call->in[1] ? constant_integers(graph, call->in[1], &list)
                              : tflite_list(flat_vector(call->options, 0, 4), &list, graph->err);
    if (!listed || !shape_from_list(graph, &list, &shape))
        return NULL;
    return graph_reshape(graph, call->in[0], shape);
}

static const Array *squeeze(TfliteCall *call) {
    Integers axes;
    if (!tflite_list(flat_vector(call->options, 0, 4), &axes, call->graph->err))
        return NULL;
    return graph_squeeze(call->graph, call->in[0], &axes);
}

// The variant tells TRANSPOSE from EXPAND_DIMS.
static const Array *move_axes(TfliteCall *call) {
    Integers axes;
    if (!constant_integers(call->graph, call->in[1], &axes))
        return NULL;
    return (call->variant ? graph_transpose : graph_unsqueeze)(call->graph, call->in[0], &axes);
}

static const Array *concat(TfliteCall *call) {
    return graph_concat(call->graph, call->in, call->in_count, option(call, 0, 0));
}

static const Array *pack(TfliteCall *call) {
    const Array *parts[MAX_INPUTS];
    const int axis = option(call, 1, 0);
    for (int i = 0; i < call->in_count; i++)
        parts[i] = graph_unsqueeze(call->graph, call->in[i], &(Integers){1, {axis}});
    return graph_concat(call->graph, parts, call->in_count, axis);
}

static const Array *split(TfliteCall *call) {
    const Array *x = call->in[1];
    Integers axis;
    if (!constant_integers(call->graph, call->in[0], &axis) ||
        !resolve_axis(call->graph, x->shape.rank, axis.items))
        return NULL;
    int length = x->shape.dims[axis.items[0]] / call->out_count;
    for (int i = 0; i < call->out_count; i++) {
        call->out[i] = graph_slice(call->graph, x, axis.items[0], i * length, (i + 1) * length, 1);
        if (!call->out[i])
            return NULL;
    }
    return call->out[0];
}

static const Array *pad(TfliteCall *call) {
    const Array *x = call->in[0];
    Integers pads;
    float fill = 0;
    if (!constant_integers(call->graph, call->in[1], &pads) ||
        (call->in[2] && !constant_number(call->graph, call->in[2], &fill)))
        return NULL;
    for (int axis = 0; 2 * axis < pads.count; axis++)
        x = graph_pad(call->graph, x, axis, pads.items[2 * axis], pads.items[2 * axis + 1], fill);
    return x;
}

static const Array *shape_of(TfliteCall *call) {
    return constant_lengths(call->graph, call->in[0]);
}

static const Array *strided_slice(TfliteCall *call) {
    enum { FROM_START, TO_END, ELLIPSIS, NEW_AXIS, DROPPED, RELATIVE_END, FAR = 1 << 30 };
    Graph *graph = call->graph;
    const Array *x = call->in[0];
    Integers starts, ends, steps, dropped = {0};
    if (option(call, ELLIPSIS, 0) || option(call, NEW_AXIS, 0) || byte_option(call, RELATIVE_END))
        return REFUSE(graph, "ellipses, new axes and relative ends are not supported");
    if (!constant_integers(graph, call->in[1], &starts) ||
        !constant_integers(graph, call->in[2], &ends) ||
        !constant_integers(graph, call->in[3], &steps))
        return NULL;
    for (int axis = 0; x && axis < starts.count; axis++) {
        int step = steps.items[axis], far = step > 0 ? FAR : -FAR;
        int start = option(call, FROM_START, 0) >> axis & 1 ? -far : starts.items[axis];
        int end = option(call, TO_END, 0) >> axis & 1 ? far : ends.items[axis];
        if (option(call, DROPPED, 0) >> axis & 1) {
            end = start == -1 ? FAR : start == -FAR ? 1 : start + 1;
            dropped.items[dropped.count++] = axis;
        }
        x = graph_slice(graph, x, axis, start, end, step);
    }
    return dropped.count ? graph_squeeze(graph, x, &dropped) : x;
}

static const TfliteOp TFLITE_OPS[] = {
    {"ABS", unary, 1, OP_ABS, NO_ACTIVATION},
    {"ADD", binary, 2, OP_ADD, 0},
    {"AVERAGE_POOL_2D", pool, 1, OP_AVERAGE_POOL, 5},
    {"CONCATENATION", concat, 1, 0, 1},
    {"CONV_2D", conv, 2, false, 3},
    {"DEPTHWISE_CONV_2D", conv, 2, true, 4},
    {"DEQUANTIZE", identity, 1, 0, NO_ACTIVATION},
    {"DIV", binary, 2, OP_DIVIDE, 0},
    {"EXP", unary, 1, OP_EXP, NO_ACTIVATION},
    {"EXPAND_DIMS", move_axes, 2, false, NO_ACTIVATION},
    {"FULLY_CONNECTED", fully_connected, 2, 0, 0},
    {"GELU", gelu, 1, 0, NO_ACTIVATION},
    {"HARD_SWISH", unary, 1, OP_HARD_SWISH, NO_ACTIVATION},
    {"LEAKY_RELU", leaky_relu, 1, 0, NO_ACTIVATION},
    {"LOG", unary, 1, OP_LOG, NO_ACTIVATION},
    {"LOGISTIC", unary, 1, OP_SIGMOID, NO_ACTIVATION},
    {"MAXIMUM", binary, 2, OP_MAXIMUM, NO_ACTIVATION},
    {"MAX_POOL_2D", pool, 1, OP_MAX_POOL, 5},
    {"MEAN", reduce, 2, OP_REDUCE_MEAN, NO_ACTIVATION},
    {"MINIMUM", binary, 2, OP_MINIMUM, NO_ACTIVATION},
    {"MUL", binary, 2, OP_MULTIPLY, 0},
    {"PACK", pack, 1, 0, NO_ACTIVATION},
    {"PAD", pad, 2, 0, NO_ACTIVATION},
    {"PADV2", pad, 3, 0, NO_ACTIVATION},
    {"PRELU", prelu, 2, 0, NO_ACTIVATION},
    {"QUANTIZE", identity, 1, 0, NO_ACTIVATION},
    {"REDUCE_MAX", reduce, 2, OP_REDUCE_MAX, NO_ACTIVATION},
    {"RELU", activation, 1, FUSED_RELU, NO_ACTIVATION},
    {"RELU6", activation, 1, FUSED_RELU_6, NO_ACTIVATION},
    {"RELU_N1_TO_1", activation, 1, FUSED_RELU_1, NO_ACTIVATION},
    {"RESHAPE", reshape, 1, 0, NO_ACTIVATION},
    {"RSQRT", power, 1, -1, NO_ACTIVATION},
    {"SHAPE", shape_of, 1, 0, NO_ACTIVATION},
    {"SOFTMAX", softmax, 1, 0, NO_ACTIVATION},
    {"SPLIT", split, 2, 0, NO_ACTIVATION},
    {"SQRT", power, 1, 1, NO_ACTIVATION},
    {"SQUARE", power, 1, 4, NO_ACTIVATION},
    {"SQUEEZE", squeeze, 1, 0, NO_ACTIVATION},
    {"STRIDED_SLICE", strided_slice, 4, 0, NO_ACTIVATION},
    {"SUB", binary, 2, OP_SUBTRACT, 0},
    {"SUM", reduce, 2, OP_REDUCE_SUM, NO_ACTIVATION},
    {"TANH", unary, 1, OP_TANH, NO_ACTIVATION},
    {"TRANSPOSE", move_axes, 2, true, NO_ACTIVATION},
};

const TfliteOp *tflite_find_op(const char *name) {
    for (size_t i = 0; i < COUNT_OF(TFLITE_OPS); i++)
        if (strcmp(TFLITE_OPS[i].name, name) == 0)
            return &TFLITE_OPS[i];
    return NULL;
}
