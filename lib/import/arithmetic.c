// Operations that go value by value, and reductions. Sequences that exporters write for one
// activation become that activation again; the nodes that this leaves unused are pruned later.
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "import/layout.h"

// Exporters round constants such as 1/6 to a float, or to six digits.
static bool near(double a, double b) {
    return fabs(a - b) <= 4e-6 * fabs(b);
}

// Op 0, the input's, for a constant.
static Node source_of(const Graph *graph, const Array *x) {
    return *node_at(graph, x->data ? 0 : x->node);
}

// What went into the op of one input that computes `x`.
static const Array *operand_of(Graph *graph, const Array *x) {
    Array *operand = array_copy(graph, x);
    if (operand)
        operand->node = node_at(graph, x->node)->inputs[0];
    return operand;
}

const Array *graph_map(Graph *graph, const Array *x, Node node) {
    if (!x)
        return NULL;
    if (x->data) {
        float *data;
        Array *y = constant_new(graph, &x->shape, MAX_MODEL_VALUES, &data);
        if (!y)
            return NULL;
        for (size_t i = 0, count = shape_size(&x->shape); i < count; i++)
            data[i] = OPS[node.op].scalar(&node, x->data[i], 0);
        y->integer = x->integer;
        return y;
    }
    Array y = *x;
    node.inputs[0] = x->node;
    y.node = add_node(graph, &node);
    return y.node < 0 ? NULL : array_copy(graph, &y);
}

const Array *graph_unary(Graph *graph, const Array *x, int op) {
    return graph_map(graph, x, node_of(op, 0));
}

const Array *graph_affine(Graph *graph, const Array *x, double alpha, double beta) {
    if (!x)
        return NULL;
    Node earlier = source_of(graph, x), node = node_of(OP_AFFINE, 0);
    if (earlier.op == OP_AFFINE) {
        beta += alpha * earlier.beta;
        alpha = near(alpha * earlier.alpha, 1) ? 1 : alpha * earlier.alpha;
        x = operand_of(graph, x);
    }
    node.alpha = alpha;
    node.beta = beta;
    return alpha == 1 && beta == 0 ? x : graph_map(graph, x, node);
}

const Array *graph_power(Graph *graph, const Array *x, double exponent) {
    Node node = node_of(OP_POWER, 0);
    node.exponent = exponent;
    return exponent == 1 ? x : graph_map(graph, x, node);
}

const Array *graph_clip(Graph *graph, const Array *x, double low, double high) {
    if (!x || (low <= -FLT_MAX && high >= FLT_MAX))
        return x;
    if (low == 0 && high >= FLT_MAX)
        return graph_unary(graph, x, OP_RELU);
    Node earlier = source_of(graph, x), node = node_of(OP_CLIP, 0);
    if (low == 0 && high == 6 && earlier.op == OP_AFFINE && earlier.alpha == 1 &&
        earlier.beta == 3) {
        node = node_of(OP_HARD_SIGMOID, 0);
        node.alpha = 1.0 / 6;
        node.beta = 0.5;
        return graph_affine(graph, graph_map(graph, operand_of(graph, x), node), 6, 0);
    }
    if (low > -FLT_MAX)
        node.low = low;
    if (high < FLT_MAX)
        node.high = high;
    return graph_map(graph, x, node);
}

static const Array *fold(Graph *graph, const Array *a, const Array *b, int op, const Shape *shape) {
    a = graph_expand(graph, a, shape);
    b = graph_expand(graph, b, shape);
    float *data;
    Array *y = a && b ? constant_new(graph, shape, MAX_MODEL_VALUES, &data) : NULL;
    if (!y)
        return NULL;
    Node node = node_of(op, 0);
    y->integer = a->integer && b->integer;
    for (size_t i = 0, count = shape_size(shape); i < count; i++) {
        data[i] = OPS[op].scalar(&node, a->data[i], b->data[i]);
        if (y->integer)
            data[i] = truncf(data[i]);
    }
    return y;
}

static const Array *with_number(Graph *graph, const Array *x, double number, int op,
                                bool number_first) {
    switch (op) {
    case OP_ADD:
        return graph_affine(graph, x, 1, number);
    case OP_SUBTRACT:
        return number_first ? graph_affine(graph, x, -1, number)
                            : graph_affine(graph, x, 1, -number);
    case OP_MULTIPLY:
        return graph_affine(graph, x, number, 0);
    case OP_DIVIDE:
        return number_first ? graph_affine(graph, graph_power(graph, x, -1), number, 0)
                            : graph_affine(graph, x, 1 / number, 0);
    case OP_MAXIMUM:
        return graph_clip(graph, x, number, INFINITY);
    default:
        return graph_clip(graph, x, -INFINITY, number);
    }
}

// The activation that x * gate is a multiple of, if the gate is a sigmoid of x; else -1.
static int self_gating(const Graph *graph, const Array *x, const Array *gate, double *factor) {
    if (x->data || !shape_equal(&x->shape, &gate->shape) || !same_order(x, gate))
        return -1;
    Node node = source_of(graph, gate);
    *factor = 1;
    if (node.op == OP_AFFINE && node.beta == 0) {
        *factor = node.alpha;
        node = *node_at(graph, node.inputs[0]);
    }
    if (node.input_count != 1 || node.inputs[0] != x->node)
        return -1;
    if (node.op == OP_HARD_SIGMOID && near(node.alpha, 1.0 / 6) && node.beta == 0.5)
        return OP_HARD_SWISH;
    return node.op == OP_SIGMOID ? OP_SILU : -1;
}

// Whether `term` is a constant per channel of the layer that computes `x`.
static bool is_bias(const Graph *graph, const Array *x, const Array *term) {
    Node layer = source_of(graph, x);
    if (!term->data || (layer.op != OP_DENSE && layer.op != OP_CONV))
        return false;
    Layout layout = layout_of(graph, x);
    int axis = layout.axes[layout.count - 1];
    return axis != SPARE_AXIS && x->shape.dims[axis] == layer.width &&
           term->shape.dims[axis] == layer.width && shape_size(&term->shape) == (size_t)layer.width;
}

// The layer is copied, since something else may use it as it was.
static const Array *add_bias(Graph *graph, const Array *x, const Array *term) {
    Node layer = source_of(graph, x);
    Array y = *x;
    y.node = add_node(graph, &layer);
    if (y.node < 0)
        return NULL;
    const Model *model = graph->model;
    memcpy(model_tensor(model, y.node, SLOT_WEIGHT), model_tensor(model, x->node, SLOT_WEIGHT),
           layer.tensors[SLOT_WEIGHT].size * sizeof(float));
    for (int c = 0; c < layer.width; c++)
        model_tensor(model, y.node, SLOT_BIAS)[c] =
            model_tensor(model, x->node, SLOT_BIAS)[c] + term->data[c];
    return array_copy(graph, &y);
}

const Array *graph_binary(Graph *graph, const Array *a, const Array *b, int op) {
    if (!a || !b)
        return NULL;
    int rank = MAX(a->shape.rank, b->shape.rank);
    a = graph_raise_rank(graph, a, rank);
    b = graph_raise_rank(graph, b, rank);
    Shape shape;
    if (!a || !b || !common_shape(graph, &a->shape, &b->shape, &shape))
        return NULL;
    if (a->data && b->data)
        return fold(graph, a, b, op, &shape);

    for (int swapped = 0; swapped < 2; swapped++) {
        const Array *x = swapped ? b : a, *other = swapped ? a : b;
        if (other->data && shape_size(&other->shape) == 1)
            return with_number(graph, x, other->data[0], op, swapped);
        if (op == OP_ADD && is_bias(graph, x, other))
            return add_bias(graph, x, other);
        double factor;
        int activation = op == OP_MULTIPLY ? self_gating(graph, x, other, &factor) : -1;
        if (activation >= 0)
            return graph_affine(graph, graph_unary(graph, x, activation), factor, 0);
    }

    // The larger operand stays where it is.
    bool follow_b = a->data || (!b->data && shape_size(&b->shape) > shape_size(&a->shape));
    Layout layout = layout_of(graph, follow_b ? b : a);
    for (int axis = rank - 1; axis >= 0; axis--)
        if (shape.dims[axis] != 1)
            layout_include(&layout, axis);
    int first = place(graph, a, &layout);
    Node node = node_of_two(op, first, place(graph, b, &layout));
    return array_at(graph, add_node(graph, &node), &shape, &layout);
}

const Array *graph_reduce(Graph *graph, const Array *x, int op, const Integers *axes, bool keep) {
    unsigned listed;
    if (!x || !resolve_axes(graph, x->shape.rank, axes, &listed))
        return NULL;
    Layout layout = layout_of(graph, x);
    Shape shape = x->shape;
    Node node = node_of(op, 0);
    for (int i = 0; i < layout.count; i++)
        if (layout.axes[i] != SPARE_AXIS && listed >> layout.axes[i] & 1) {
            node.list.dims[node.list.rank++] = i;
            shape.dims[layout.axes[i]] = 1;
        }
    if (node.list.rank) {
        node.inputs[0] = place(graph, x, &layout);
        x = array_at(graph, add_node(graph, &node), &shape, &layout);
    }
    return keep || !listed ? x : graph_squeeze(graph, x, axes);
}

const Array *graph_softmax(Graph *graph, const Array *x, int axis) {
    if (!x || !resolve_axis(graph, x->shape.rank, &axis))
        return NULL;
    Layout layout = layout_of(graph, x);
    Node node = node_of(OP_SOFTMAX, 0);
    node.axis = layout_include(&layout, axis);
    node.inputs[0] = place(graph, x, &layout);
    return array_at(graph, add_node(graph, &node), &x->shape, &layout);
}

const Array *graph_prelu(Graph *graph, const Array *x, const Array *slope) {
    if (slope && slope->data && shape_size(&slope->shape) == 1) {
        Node node = node_of(OP_LEAKY_RELU, 0);
        node.alpha = slope->data[0];
        return graph_map(graph, x, node);
    }
    const Array *below =
        graph_binary(graph, graph_clip(graph, x, -INFINITY, 0), slope, OP_MULTIPLY);
    return graph_binary(graph, graph_unary(graph, x, OP_RELU), below, OP_ADD);
}

const Array *graph_gelu(Graph *graph, const Array *x, bool by_tanh) {
    const Array *curve;
    if (by_tanh) {
        const Array *cube = graph_affine(graph, graph_power(graph, x, 3), 0.044715, 0);
        const Array *sum = graph_binary(graph, x, cube, OP_ADD);
        curve = graph_unary(graph, graph_affine(graph, sum, sqrt(M_2_PI), 0), OP_TANH);
    } else {
        curve = graph_unary(graph, graph_affine(graph, x, M_SQRT1_2, 0), OP_ERF);
    }
    return graph_binary(graph, x, graph_affine(graph, curve, 0.5, 0.5), OP_MULTIPLY);
}
