#include "import/layout.h"

#include <string.h>

#include "base/memory.h"

void *graph_allocate(Graph *graph, size_t count, size_t size) {
    if (count > graph->budget / size)
        return REFUSE(graph, "its constants grow far beyond the size of the file");
    if (!RESERVE(graph->blocks, graph->block_capacity, graph->block_count + 1, graph->err))
        return NULL;
    graph->budget -= count * size;
    return graph->blocks[graph->block_count++] = allocate(count, size, graph->err);
}

void graph_free(Graph *graph) {
    for (size_t i = 0; i < graph->block_count; i++)
        free(graph->blocks[i]);
    free(graph->blocks);
    model_free(graph->model);
    *graph = (Graph){0};
}

bool graph_add_output(Graph *graph, const char *name, const Array *value) {
    if (graph->output_count == MAX_GRAPH_OUTPUTS)
        return FAIL(graph->err, "it has more than %d outputs", MAX_GRAPH_OUTPUTS);
    if (value && !value->data)
        graph->outputs[graph->output_count++] = (GraphOutput){name, value};
    return value;
}

Array *array_copy(Graph *graph, const Array *x) {
    Array *copy = x ? graph_allocate(graph, 1, sizeof *copy) : NULL;
    if (copy)
        *copy = *x;
    return copy;
}

// Without the axes of length 1.
static Layout compact(const int *axes, int count, const Shape *shape) {
    Layout layout = {0};
    for (int i = 0; i < count; i++)
        if (axes[i] != SPARE_AXIS && shape->dims[axes[i]] != 1)
            layout.axes[layout.count++] = axes[i];
    return layout;
}

static Layout memory_order(const Array *x) {
    return compact(x->order, x->shape.rank, &x->shape);
}

static bool layout_equal(const Layout *a, const Layout *b) {
    return a->count == b->count && memcmp(a->axes, b->axes, a->count * sizeof *a->axes) == 0;
}

bool same_order(const Array *a, const Array *b) {
    Layout first = memory_order(a), second = memory_order(b);
    return layout_equal(&first, &second);
}

static int position(const Layout *layout, int axis) {
    for (int i = layout->count - 1; i >= 0; i--)
        if (layout->axes[i] == axis)
            return i;
    return -1;
}

Layout layout_of(const Graph *graph, const Array *x) {
    Layout plain = memory_order(x);
    if (x->data)
        return plain;
    const Shape *held = &node_at(graph, x->node)->shape;
    Layout layout = {held->rank, {0}};
    for (int i = 0, next = 0; i < held->rank; i++) {
        if (held->dims[i] == 1)
            layout.axes[i] = SPARE_AXIS;
        else if (next < plain.count && held->dims[i] == x->shape.dims[plain.axes[next]])
            layout.axes[i] = plain.axes[next++];
        else
            return plain;
    }
    return layout;
}

Layout layout_ending_in(const Graph *graph, const Array *x, int axis) {
    Layout old = layout_of(graph, x), layout = {0};
    if (layout_include(&old, axis) == old.count - 1)
        return old;
    for (int i = 0; i < old.count; i++)
        if (old.axes[i] != axis && old.axes[i] != SPARE_AXIS)
            layout.axes[layout.count++] = old.axes[i];
    layout.axes[layout.count++] = axis;
    return layout;
}

int layout_include(Layout *layout, int axis) {
    int at = position(layout, axis);
    if (at < 0)
        at = position(layout, SPARE_AXIS);
    if (at < 0) {
        memmove(layout->axes + 1, layout->axes, layout->count++ * sizeof *layout->axes);
        at = 0;
    }
    layout->axes[at] = axis;
    return at;
}

Shape layout_shape(const Layout *layout, const Shape *shape) {
    Shape held = {layout->count, {0}};
    for (int i = 0; i < layout->count; i++)
        held.dims[i] = layout->axes[i] == SPARE_AXIS ? 1 : shape->dims[layout->axes[i]];
    return held;
}

int add_node(Graph *graph, const Node *node) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] < 0)
            return -1;
    if (node->input_count < OPS[node->op].min_inputs)
        return -1; // node_of was given -1
    return model_add_node(graph->model, NULL, node, graph->err);
}

bool set_parameter(Graph *graph, int node, int slot, const Array *constant) {
    if (node < 0 || !constant)
        return node >= 0;
    const Tensor *tensor = &node_at(graph, node)->tensors[slot];
    if (!constant->data)
        return FAIL(graph->err, "its %s is not a constant", tensor->name);
    if (shape_size(&constant->shape) != tensor->size)
        return FAIL(graph->err, "its %s has %zu values where %zu are needed", tensor->name,
                    shape_size(&constant->shape), tensor->size);
    memcpy(model_tensor(graph->model, node, slot), constant->data, tensor->size * sizeof(float));
    return true;
}

static int reshaped(Graph *graph, int input, const Shape *shape) {
    if (input < 0 || shape_equal(&node_at(graph, input)->shape, shape))
        return input;
    if (node_at(graph, input)->op == OP_RESHAPE)
        return reshaped(graph, node_at(graph, input)->inputs[0], shape);
    Node node = node_of(OP_RESHAPE, input);
    node.list = *shape;
    return add_node(graph, &node);
}

static int place_constant(Graph *graph, const Array *x, const Layout *layout) {
    ptrdiff_t strides[MAX_RANK], moved[MAX_RANK] = {0};
    row_major_strides(&x->shape, strides);
    for (int i = 0; i < layout->count; i++)
        moved[i] = layout->axes[i] == SPARE_AXIS ? 0 : strides[layout->axes[i]];
    Node node = node_of(OP_CONSTANT, -1);
    node.list = layout_shape(layout, &x->shape);
    const Array *ordered = constant_view(graph, x, &node.list, 0, moved);
    int index = ordered ? add_node(graph, &node) : -1;
    return set_parameter(graph, index, SLOT_WEIGHT, ordered) ? index : -1;
}

int place(Graph *graph, const Array *x, const Layout *layout) {
    if (x->data)
        return place_constant(graph, x, layout);
    Layout from = memory_order(x), to = compact(layout->axes, layout->count, &x->shape);
    int index = x->node;
    if (from.count != to.count) {
        error_set(graph->err, "its input, %s, has a batch of more than one",
                  shape_text(&x->shape).text);
        return -1;
    }
    if (!layout_equal(&from, &to)) {
        Shape before = layout_shape(&from, &x->shape);
        Node node = node_of(OP_TRANSPOSE, reshaped(graph, index, &before));
        node.list.rank = to.count;
        for (int i = 0; i < to.count; i++)
            node.list.dims[i] = position(&from, to.axes[i]);
        index = add_node(graph, &node);
    }
    Shape shape = layout_shape(layout, &x->shape);
    return reshaped(graph, index, &shape);
}

const Array *array_at(Graph *graph, int node, const Shape *shape, const Layout *layout) {
    Array value = {.shape = *shape, .node = node};
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (position(layout, axis) < 0)
            value.order[count++] = axis;
    for (int i = 0; i < layout->count; i++)
        if (layout->axes[i] != SPARE_AXIS)
            value.order[count++] = layout->axes[i];
    return node < 0 ? NULL : array_copy(graph, &value);
}
