// The ONNX ops of arithmetic, activations and reductions.
#include <math.h>

#include "import/onnx.h"

static const Array *unary(OnnxCall *call) {
    return graph_unary(call->graph, call->in[0], call->variant);
}

static const Array *binary(OnnxCall *call) {
    const Array *y = call->in[0];
    for (int i = 1; i < call->in_count; i++)
        y = call->in[i] ? graph_binary(call->graph, y, call->in[i], call->variant) : y;
    return y;
}

static const Array *mean(OnnxCall *call) {
    return graph_affine(call->graph, binary(call), 1.0 / call->in_count, 0);
}

static const Array *negate(OnnxCall *call) {
    return graph_affine(call->graph, call->in[0], -1, 0);
}

// The variant is twice the exponent, or 0 if that is an input.
static const Array *power(OnnxCall *call) {
    float exponent = (float)call->variant / 2;
    if (!call->variant && !constant_number(call->graph, call->in[1], &exponent))
        return NULL;
    return graph_power(call->graph, call->in[0], exponent);
}

static const Array *clip(OnnxCall *call) {
    float low = -INFINITY, high = INFINITY;
    if (!onnx_number(call, "min", 1, &low) || !onnx_number(call, "max", 2, &high))
        return NULL;
    return graph_clip(call->graph, call->in[0], low, high);
}

static const Array *leaky_relu(OnnxCall *call) {
    Node node = node_of(OP_LEAKY_RELU, 0);
    node.alpha = onnx_real(call, "alpha", 0.01);
    return graph_map(call->graph, call->in[0], node);
}

static const Array *prelu(OnnxCall *call) {
    return graph_prelu(call->graph, call->in[0], call->in[1]);
}

static const Array *hard_sigmoid(OnnxCall *call) {
    Node node = node_of(OP_HARD_SIGMOID, 0);
    node.alpha = onnx_real(call, "alpha", 0.2);
    node.beta = onnx_real(call, "beta", 0.5);
    return graph_map(call->graph, call->in[0], node);
}

static const Array *gelu(OnnxCall *call) {
    return graph_gelu(call->graph, call->in[0], onnx_text_is(call, "approximate", "none", "tanh"));
}

// max(x, 0) + alpha (exp(min(x, 0)) - 1)
static const Array *elu(OnnxCall *call) {
    Graph *graph = call->graph;
    double alpha = onnx_real(call, "alpha", 1);
    const Array *below = graph_unary(graph, graph_clip(graph, call->in[0], -INFINITY, 0), OP_EXP);
    below = graph_affine(graph, below, alpha, -alpha);
    return graph_binary(graph, graph_unary(graph, call->in[0], OP_RELU), below, OP_ADD);
}

// max(x, 0) + ln(1 + exp(-|x|)), which cannot overflow.
static const Array *softplus(OnnxCall *call) {
    Graph *graph = call->graph;
    const Array *tail = graph_affine(graph, graph_unary(graph, call->in[0], OP_ABS), -1, 0);
    tail = graph_unary(graph, graph_affine(graph, graph_unary(graph, tail, OP_EXP), 1, 1), OP_LOG);
    return graph_binary(graph, graph_unary(graph, call->in[0], OP_RELU), tail, OP_ADD);
}

// Before opset 13, it ran over all the axes from `axis` on.
static const Array *softmax(OnnxCall *call) {
    Graph *graph = call->graph;
    const Array *x = call->in[0];
    int axis = onnx_int(call, "axis", call->opset < 13 ? 1 : -1);
    if (!resolve_axis(graph, x->shape.rank, &axis))
        return NULL;
    if (call->opset >= 13)
        return graph_softmax(graph, x, axis);
    Shape rows = {2, {(int)shape_span(&x->shape, 0, axis), -1}};
    return graph_reshape(graph, graph_softmax(graph, graph_reshape(graph, x, rows), 1), x->shape);
}

enum { REDUCE_MIN = -1 };

static const Array *reduce(OnnxCall *call) {
    Graph *graph = call->graph;
    const Array *x = call->in[0];
    Integers axes;
    if (!onnx_list(call, "axes", 1, &axes))
        return NULL;
    if (!axes.count && !onnx_int(call, "noop_with_empty_axes", 0))
        axes = (Integers){x->shape.rank, {0, 1, 2, 3, 4, 5}};
    bool keep = onnx_int(call, "keepdims", 1);
    if (call->variant != REDUCE_MIN)
        return graph_reduce(graph, x, call->variant, &axes, keep);
    x = graph_reduce(graph, graph_affine(graph, x, -1, 0), OP_REDUCE_MAX, &axes, keep);
    return graph_affine(graph, x, -1, 0);
}

// Logic and rounding, which exporters mostly apply to shapes.
enum { EQUAL, LESS, GREATER, NOT, AND, OR, FLOOR, CEIL, MODULO, WHERE };

static float evaluate(const OnnxCall *call, const float *x) {
    switch (call->variant) {
    case EQUAL:
        return (float)(x[0] == x[1]);
    case LESS:
        return (float)(x[0] < x[1]);
    case GREATER:
        return (float)(x[0] > x[1]);
    case NOT:
        return (float)(x[0] == 0);
    case AND:
        return (float)(x[0] != 0 && x[1] != 0);
    case OR:
        return (float)(x[0] != 0 || x[1] != 0);
    case FLOOR:
        return floorf(x[0]);
    case CEIL:
        return ceilf(x[0]);
    case MODULO:
        return onnx_int(call, "fmod", 0) ? fmodf(x[0], x[1]) : x[0] - floorf(x[0] / x[1]) * x[1];
    default:
        return x[0] != 0 ? x[1] : x[2];
    }
}

// A truth value that depends on the audio is 0 or 1.
static const Array *on_audio(OnnxCall *call) {
    Graph *graph = call->graph;
    const Array *const *in = call->in;
    if (call->variant == LESS || call->variant == GREATER) {
        bool less = call->variant == LESS;
        const Array *excess = graph_binary(graph, in[less], in[!less], OP_SUBTRACT);
        return graph_unary(graph, graph_unary(graph, excess, OP_SIGN), OP_RELU);
    }
    if (call->variant != WHERE)
        return REFUSE(graph, "this op is supported on constants only");
    const Array *first = graph_binary(graph, in[0], in[1], OP_MULTIPLY);
    const Array *second =
        graph_binary(graph, graph_affine(graph, in[0], -1, 1), in[2], OP_MULTIPLY);
    return graph_binary(graph, first, second, OP_ADD);
}

static const Array *logic(OnnxCall *call) {
    enum { MOST = 3 };
    const Array *in[MOST], *widest = call->in[0];
    for (int i = 0; i < MOST; i++) {
        in[i] = i && call->in[i] ? call->in[i] : call->in[0];
        if (!in[i]->data)
            return on_audio(call);
        widest = graph_expand(call->graph, widest, &in[i]->shape);
    }
    for (int i = 0; i < MOST; i++)
        if (!widest || !(in[i] = graph_expand(call->graph, in[i], &widest->shape)))
            return NULL;
    float *data;
    Array *y = constant_new(call->graph, &widest->shape, MAX_FOLDED_VALUES, &data);
    if (!y)
        return NULL;
    y->integer = call->variant < FLOOR || in[1]->integer;
    for (size_t i = 0, count = shape_size(&y->shape); i < count; i++)
        data[i] = evaluate(call, (float[]){in[0]->data[i], in[1]->data[i], in[2]->data[i]});
    return y;
}

const OnnxOp ONNX_MATH_OPS[] = {
    {"Abs", unary, 1, OP_ABS},
    {"Add", binary, 2, OP_ADD},
    {"And", logic, 2, AND},
    {"Ceil", logic, 1, CEIL},
    {"Clip", clip, 1, 0},
    {"Div", binary, 2, OP_DIVIDE},
    {"Elu", elu, 1, 0},
    {"Equal", logic, 2, EQUAL},
    {"Erf", unary, 1, OP_ERF},
    {"Exp", unary, 1, OP_EXP},
    {"Floor", logic, 1, FLOOR},
    {"Gelu", gelu, 1, 0},
    {"Greater", logic, 2, GREATER},
    {"HardSigmoid", hard_sigmoid, 1, 0},
    {"HardSwish", unary, 1, OP_HARD_SWISH},
    {"LeakyRelu", leaky_relu, 1, 0},
    {"Less", logic, 2, LESS},
    {"Log", unary, 1, OP_LOG},
    {"Max", binary, 1, OP_MAXIMUM},
    {"Mean", mean, 1, OP_ADD},
    {"Min", binary, 1, OP_MINIMUM},
    {"Mod", logic, 2, MODULO},
    {"Mul", binary, 2, OP_MULTIPLY},
    {"Neg", negate, 1, 0},
    {"Not", logic, 1, NOT},
    {"Or", logic, 2, OR},
    {"PRelu", prelu, 2, 0},
    {"Pow", power, 2, 0},
    {"Reciprocal", power, 1, -2},
    {"ReduceMax", reduce, 1, OP_REDUCE_MAX},
    {"ReduceMean", reduce, 1, OP_REDUCE_MEAN},
    {"ReduceMin", reduce, 1, REDUCE_MIN},
    {"ReduceSum", reduce, 1, OP_REDUCE_SUM},
    {"Relu", unary, 1, OP_RELU},
    {"Sigmoid", unary, 1, OP_SIGMOID},
    {"Sign", unary, 1, OP_SIGN},
    {"Softmax", softmax, 1, 0},
    {"Softplus", softplus, 1, 0},
    {"Sqrt", power, 1, 1},
    {"Sub", binary, 2, OP_SUBTRACT},
    {"Sum", binary, 1, OP_ADD},
    {"Tanh", unary, 1, OP_TANH},
    {"Where", logic, 3, WHERE},
    {0},
};
