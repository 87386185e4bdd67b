// Operations with parameters or windows, which need their channels last.
#include "base/memory.h"
#include "import/layout.h"

void pad_same(Sliding *sliding, int length, bool odd_first) {
    int64_t stride = MAX(sliding->stride, 1);
    int64_t reach = ((int64_t)sliding->size - 1) * sliding->dilation + 1;
    int64_t needed = (CEIL_DIV(length, stride) - 1) * stride + reach - length;
    int total = (int)MIN(MAX(needed, 0), MAX_MODEL_VALUES);
    sliding->before = (total + odd_first) / 2;
    sliding->after = total - sliding->before;
}

// An image whose width lies before its height in memory stays so: the kernel is turned instead.
// That keeps time first in networks that take bands by frames.
static bool image_layout(Graph *graph, const Array *x, Layout *layout) {
    if (x->shape.rank != 3 && x->shape.rank != 4)
        return FAIL(graph->err, "its input is %s; only 1 or 2 spatial axes are supported",
                    shape_text(&x->shape).text);
    int width = x->shape.rank == 4 ? 3 : SPARE_AXIS;
    Layout held = layout_of(graph, x);
    int height_at = -1, width_at = -1;
    for (int i = 0; i < held.count; i++) {
        if (held.axes[i] == 2)
            height_at = i;
        else if (held.axes[i] == 3)
            width_at = i;
    }
    bool turned = height_at >= 0 && width_at >= 0
                      ? width_at < height_at
                      : held.count == 3 && (height_at == 1 || width_at == 0);
    *layout = turned ? (Layout){3, {width, 2, 1}} : (Layout){3, {2, width, 1}};
    return true;
}

static void absorb_padding(const Graph *graph, Node *node) {
    while (node->inputs[0] >= 0) {
        const Node *pad = node_at(graph, node->inputs[0]);
        if (pad->op != OP_PAD || pad->value != 0 || pad->axis > 1)
            return;
        Sliding *sliding = &node->window[pad->axis];
        int64_t before = (int64_t)sliding->before + pad->before;
        int64_t after = (int64_t)sliding->after + pad->after;
        if (MAX(before, after) >= (node->op == OP_CONV ? MAX_KERNEL_SIZE : sliding->size))
            return;
        sliding->before = (int)before;
        sliding->after = (int)after;
        node->inputs[0] = pad->inputs[0];
    }
}

// Adds a convolution or pool whose window is given in the order of the value's axes.
static const Array *slide(Graph *graph, const Array *x, const Layout *layout, Node node) {
    if (layout->axes[0] != 2) {
        Sliding first = node.window[0];
        node.window[0] = node.window[1];
        node.window[1] = first;
    }
    node.inputs[0] = place(graph, x, layout);
    if (node.op == OP_CONV || node.count_padding)
        absorb_padding(graph, &node);
    int index = add_node(graph, &node);
    if (index < 0)
        return NULL;
    Shape shape = x->shape;
    for (int i = 0; i < layout->count; i++)
        if (layout->axes[i] != SPARE_AXIS)
            shape.dims[layout->axes[i]] = node_at(graph, index)->shape.dims[i];
    return array_at(graph, index, &shape, layout);
}

static const Array *with_parameters(Graph *graph, const Array *y, const Array *const *parameters,
                                    int count) {
    for (int slot = 0; y && slot < count; slot++)
        if (!set_parameter(graph, y->node, slot, parameters[slot]))
            return NULL;
    return y;
}

static const Array *misfit(Graph *graph, const Array *weight, const Array *x) {
    return REFUSE(graph, "a weight of %s does not fit an input of %s",
                  shape_text(&weight->shape).text, shape_text(&x->shape).text);
}

const Array *graph_conv(Graph *graph, const Array *x, const Array *weight, const Array *bias,
                        const Sliding window[2]) {
    Layout layout;
    if (!x || !weight || !image_layout(graph, x, &layout))
        return NULL;
    const Shape *kernel = &weight->shape;
    if (kernel->rank != x->shape.rank || !shape_size(kernel) || x->shape.dims[1] % kernel->dims[1])
        return misfit(graph, weight, x);
    Node node = node_of(OP_CONV, 0);
    node.width = kernel->dims[0];
    node.groups = x->shape.dims[1] / kernel->dims[1];
    for (int i = 0; i < kernel->rank - 2; i++)
        node.window[i] = window[i];
    if (layout.axes[0] == 3)
        weight = graph_transpose(graph, weight, &(Integers){4, {0, 1, 3, 2}});
    const Array *y = weight ? slide(graph, x, &layout, node) : NULL;
    return with_parameters(graph, y, (const Array *[]){weight, bias}, 2);
}

const Array *graph_pool(Graph *graph, const Array *x, Node node) {
    Layout layout;
    if (!x || !image_layout(graph, x, &layout))
        return NULL;
    bool padded = false, moves = false;
    for (int i = 0; i < 2; i++) {
        padded |= node.window[i].before || node.window[i].after;
        moves |= node.window[i].size != 1 || node.window[i].stride != 1;
    }
    if (!padded && !moves)
        return x;
    if (!padded && node.op == OP_AVERAGE_POOL)
        node.count_padding = !x->data && node_at(graph, x->node)->op == OP_PAD;
    return slide(graph, x, &layout, node);
}

// Applies a node that works on the channels, which are the value's `axis`.
static const Array *on_channels(Graph *graph, const Array *x, int axis, Node node) {
    if (!x || !resolve_axis(graph, x->shape.rank, &axis))
        return NULL;
    Layout layout = layout_ending_in(graph, x, axis);
    node.inputs[0] = place(graph, x, &layout);
    if (node.op == OP_LAYER_NORM)
        node.axis = layout.count - 1;
    int index = add_node(graph, &node);
    if (index < 0)
        return NULL;
    Shape shape = x->shape;
    shape.dims[axis] = shape_channels(&node_at(graph, index)->shape);
    return array_at(graph, index, &shape, &layout);
}

const Array *graph_dense(Graph *graph, const Array *x, const Array *weight, const Array *bias) {
    if (!x || !weight)
        return NULL;
    if (weight->shape.rank != 2 || !x->shape.rank ||
        weight->shape.dims[1] != shape_channels(&x->shape))
        return misfit(graph, weight, x);
    Node node = node_of(OP_DENSE, 0);
    node.width = weight->shape.dims[0];
    const Array *y = on_channels(graph, x, -1, node);
    return with_parameters(graph, y, (const Array *[]){weight, bias}, 2);
}

const Array *graph_matmul(Graph *graph, const Array *a, const Array *b) {
    if (!a || !b)
        return NULL;
    if (b->shape.rank == 1) {
        const Integers last = {1, {-1}};
        return graph_squeeze(graph, graph_matmul(graph, a, graph_unsqueeze(graph, b, &last)),
                             &last);
    }
    if (b->data && b->shape.rank == 2)
        return graph_dense(graph, a, graph_transpose(graph, b, &(Integers){2, {1, 0}}), NULL);
    if (a->shape.rank < 2 || b->shape.rank < 2)
        return REFUSE(graph, "its operands must be matrices");

    int rank = MAX(a->shape.rank, b->shape.rank);
    a = graph_raise_rank(graph, a, rank);
    b = graph_raise_rank(graph, b, rank);
    if (!a || !b)
        return NULL;
    Layout layout = {0};
    Shape shape = a->shape;
    for (int axis = 0; axis < rank; axis++) {
        shape.dims[axis] = MAX(a->shape.dims[axis], b->shape.dims[axis]);
        if (shape.dims[axis] != 1 || axis >= rank - 2)
            layout.axes[layout.count++] = axis;
    }
    shape.dims[rank - 2] = a->shape.dims[rank - 2];
    shape.dims[rank - 1] = b->shape.dims[rank - 1];
    int first = place(graph, a, &layout);
    Node node = node_of_two(OP_MATMUL, first, place(graph, b, &layout));
    return array_at(graph, add_node(graph, &node), &shape, &layout);
}

const Array *graph_batch_norm(Graph *graph, const Array *x, const Array *const parameters[4],
                              double epsilon) {
    Node node = node_of(OP_BATCH_NORM, 0);
    node.epsilon = epsilon;
    return with_parameters(graph, on_channels(graph, x, 1, node), parameters, 4);
}

static bool is_per_channel(const Array *x, const Array *parameter) {
    return parameter->data && parameter->shape.rank == 1 &&
           parameter->shape.dims[0] == shape_channels(&x->shape);
}

const Array *graph_normalise(Graph *graph, const Array *x, int axis, const Array *weight,
                             const Array *bias, double epsilon) {
    if (!x || !weight || !resolve_axis(graph, x->shape.rank, &axis))
        return NULL;
    if (axis == x->shape.rank - 1 && is_per_channel(x, weight) &&
        (!bias || is_per_channel(x, bias))) {
        Node node = node_of(OP_LAYER_NORM, 0);
        node.epsilon = epsilon;
        const Array *y = on_channels(graph, x, axis, node);
        return with_parameters(graph, y, (const Array *[]){weight, bias}, 2);
    }
    Integers axes = {0};
    while (axis < x->shape.rank)
        axes.items[axes.count++] = axis++;
    const Array *mean = graph_reduce(graph, x, OP_REDUCE_MEAN, &axes, true);
    const Array *y = graph_binary(graph, x, mean, OP_SUBTRACT);
    const Array *variance =
        graph_reduce(graph, graph_power(graph, y, 2), OP_REDUCE_MEAN, &axes, true);
    const Array *scale = graph_power(graph, graph_affine(graph, variance, 1, epsilon), -0.5);
    y = graph_binary(graph, y, graph_binary(graph, scale, weight, OP_MULTIPLY), OP_MULTIPLY);
    return bias ? graph_binary(graph, y, bias, OP_ADD) : y;
}

const Array *graph_gru(Graph *graph, const Array *x, int direction, int width,
                       const Array *const parameters[2 * GRU_SLOTS]) {
    if (!x)
        return NULL;
    if (x->shape.rank != 3)
        return REFUSE(graph, "its input, %s, must have 3 axes", shape_text(&x->shape).text);
    const Array *weight = parameters[GRU_INPUT_WEIGHT];
    if (shape_size(&weight->shape) != (size_t)3 * width * x->shape.dims[2])
        return misfit(graph, weight, x);
    if (shape_size(&parameters[GRU_STATE_WEIGHT]->shape) != (size_t)3 * width * width)
        return REFUSE(graph, "its recurrent weight does not fit a width of %d", width);
    Node node = node_of(OP_GRU, place(graph, x, &(Layout){2, {0, 2}}));
    node.direction = direction;
    node.width = width;
    int directions = gru_directions(&node);
    Shape shape = {4, {x->shape.dims[0], directions, 1, width}};
    const Array *y = array_at(graph, add_node(graph, &node), &shape, &(Layout){3, {0, 1, 3}});
    return with_parameters(graph, y, parameters, directions * GRU_SLOTS);
}
