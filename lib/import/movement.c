// Operations that move values about without changing them.
#include <string.h>

#include "base/memory.h"
#include "import/layout.h"

// Finds the memory order under which `view`, which has another shape, holds the values of `x`. Runs
// of old and new axes with equal products are matched; an old run must lie together in memory.
static bool keep_memory(const Graph *graph, const Array *x, Array *view) {
    Layout held = layout_of(graph, x);
    int place_of[MAX_RANK] = {0}, key[MAX_RANK] = {0}, rank = view->shape.rank;
    for (int i = 0, count = 0; i < held.count; i++)
        if (held.axes[i] != SPARE_AXIS)
            place_of[held.axes[i]] = count++;

    size_t old_span = 1, new_span = 1;
    for (int axis = 0, old = 0, last = 0; axis < rank; axis++) {
        bool run_starts = old_span == new_span;
        new_span *= view->shape.dims[axis];
        for (; old_span < new_span; old++) {
            if (x->shape.dims[old] == 1)
                continue;
            if (!run_starts && place_of[old] != last + 1)
                return false;
            run_starts = false;
            last = place_of[old];
            old_span *= x->shape.dims[old];
        }
        key[axis] = last;
    }
    for (int place = 0, count = 0; place < MAX_RANK; place++)
        for (int axis = 0; axis < rank; axis++)
            if (key[axis] == place)
                view->order[count++] = axis;
    return true;
}

static bool complete_shape(Graph *graph, const Shape *old, Shape *shape) {
    double known = 1, span = 1, size = (double)shape_size(old);
    int open = -1;
    bool valid = true;
    for (int axis = 0; axis < shape->rank; axis++) {
        int length = shape->dims[axis];
        if (length == -1 && open < 0) {
            open = axis;
            continue;
        }
        valid = valid && length >= 0;
        known *= length;
        span *= MAX(length, 1);
    }
    if (valid && open >= 0 && known > 0) {
        shape->dims[open] = (int)(size / known);
        known *= shape->dims[open];
    } else if (open >= 0) {
        valid = false;
    }
    if (!valid || known != size || span > MAX_MODEL_VALUES)
        return FAIL(graph->err, "%s cannot be reshaped to %s", shape_text(old).text,
                    shape_text(shape).text);
    return true;
}

const Array *graph_reshape(Graph *graph, const Array *x, Shape shape) {
    if (!x || !complete_shape(graph, &x->shape, &shape))
        return NULL;
    Array view = *x;
    view.shape = shape;
    if (!x->data && keep_memory(graph, x, &view))
        return array_copy(graph, &view);
    Layout row_major = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (x->shape.dims[axis] != 1)
            row_major.axes[row_major.count++] = axis;
    for (int axis = 0; axis < shape.rank; axis++)
        view.order[axis] = axis;
    view.node = x->data ? 0 : place(graph, x, &row_major);
    return view.node < 0 ? NULL : array_copy(graph, &view);
}

const Array *graph_squeeze(Graph *graph, const Array *x, const Integers *axes) {
    unsigned listed;
    if (!x || !resolve_axes(graph, x->shape.rank, axes, &listed))
        return NULL;
    Shape shape = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (axes->count ? !(listed >> axis & 1) : x->shape.dims[axis] != 1)
            shape.dims[shape.rank++] = x->shape.dims[axis];
    return graph_reshape(graph, x, shape);
}

const Array *graph_unsqueeze(Graph *graph, const Array *x, const Integers *axes) {
    if (!x)
        return NULL;
    Shape shape;
    unsigned added;
    if (!shape_from_list(graph, &(Integers){.count = x->shape.rank + axes->count}, &shape) ||
        !resolve_axes(graph, shape.rank, axes, &added))
        return NULL;
    for (int axis = 0, old = 0; axis < shape.rank; axis++)
        shape.dims[axis] = added >> axis & 1 ? 1 : x->shape.dims[old++];
    return graph_reshape(graph, x, shape);
}

const Array *graph_raise_rank(Graph *graph, const Array *x, int rank) {
    if (!x || x->shape.rank >= rank)
        return x;
    return graph_unsqueeze(graph, x, &(Integers){rank - x->shape.rank, {0, 1, 2, 3, 4, 5}});
}

const Array *graph_transpose(Graph *graph, const Array *x, const Integers *axes) {
    unsigned listed;
    if (!x || !resolve_axes(graph, x->shape.rank, axes, &listed))
        return NULL;
    int rank = x->shape.rank, moved_to[MAX_RANK] = {0};
    if (axes->count != rank)
        return REFUSE(graph, "it orders %d axes, but there are %d", axes->count, rank);
    Array view = *x;
    ptrdiff_t strides[MAX_RANK], moved[MAX_RANK];
    row_major_strides(&x->shape, strides);
    for (int axis = 0; axis < rank; axis++) {
        int old = (axes->items[axis] + rank) % rank;
        view.shape.dims[axis] = x->shape.dims[old];
        moved[axis] = strides[old];
        moved_to[old] = axis;
    }
    if (x->data)
        return constant_view(graph, x, &view.shape, 0, moved);
    for (int i = 0; i < rank; i++)
        view.order[i] = moved_to[x->order[i]];
    return array_copy(graph, &view);
}

// Applies a node that changes the length of one axis.
static const Array *along_axis(Graph *graph, const Array *x, int axis, Node node) {
    Layout layout = layout_of(graph, x);
    node.axis = layout_include(&layout, axis);
    node.inputs[0] = place(graph, x, &layout);
    int index = add_node(graph, &node);
    if (index < 0)
        return NULL;
    Shape shape = x->shape;
    shape.dims[axis] = node_at(graph, index)->shape.dims[node.axis];
    return array_at(graph, index, &shape, &layout);
}

static const Array *empty_along(Graph *graph, Shape shape, int axis) {
    shape.dims[axis] = 0;
    return constant_new(graph, &shape, MAX_MODEL_VALUES, &(float *){NULL});
}

static int slice_position(int position, int length, int step) {
    position += position < 0 ? length : 0;
    return step > 0 ? MIN(MAX(position, 0), length) : MIN(MAX(position, -1), length - 1);
}

const Array *graph_slice(Graph *graph, const Array *x, int axis, int start, int end, int step) {
    if (!x || !resolve_axis(graph, x->shape.rank, &axis))
        return NULL;
    if (step == 0 || (step < 0 && !x->data))
        return REFUSE(graph, "a step of %d is not supported", step);
    int length = x->shape.dims[axis];
    start = slice_position(start, length, step);
    end = slice_position(end, length, step);
    int reach = step > 0 ? end - start : start - end;
    if (reach <= 0)
        return empty_along(graph, x->shape, axis);
    if (step == 1 && reach == length)
        return x;
    if (x->data) {
        Shape shape = x->shape;
        shape.dims[axis] = CEIL_DIV(reach, abs(step));
        ptrdiff_t strides[MAX_RANK];
        row_major_strides(&x->shape, strides);
        ptrdiff_t offset = start * strides[axis];
        strides[axis] *= step;
        return constant_view(graph, x, &shape, offset, strides);
    }
    Node node = node_of(OP_SLICE, 0);
    node.before = start;
    node.after = length - end;
    node.every = step;
    return along_axis(graph, x, axis, node);
}

const Array *graph_gather(Graph *graph, const Array *x, int axis, const Array *indices) {
    Integers list;
    if (!x || !resolve_axis(graph, x->shape.rank, &axis) ||
        !constant_integers(graph, indices, &list))
        return NULL;
    if (indices->shape.rank > 1)
        return REFUSE(graph, "indices of more than one axis are not supported");
    const Array *parts[COUNT_OF(list.items)];
    for (int i = 0, length = x->shape.dims[axis]; i < list.count; i++) {
        int index = list.items[i] + (list.items[i] < 0 ? length : 0);
        if (index < 0 || index >= length)
            return REFUSE(graph, "there is no position %d among %d", list.items[i], length);
        parts[i] = graph_slice(graph, x, axis, index, index + 1, 1);
    }
    const Array *taken = graph_concat(graph, parts, list.count, axis);
    return indices->shape.rank ? taken : graph_squeeze(graph, taken, &(Integers){1, {axis}});
}

static const Array *concat_constants(Graph *graph, const Array *const *parts, int count, int axis,
                                     const Shape *shape) {
    float *data;
    Array *joined = constant_new(graph, shape, MAX_MODEL_VALUES, &data);
    if (!joined)
        return NULL;
    joined->integer = parts[0]->integer;
    size_t rows = shape_size(shape) ? shape_span(shape, 0, axis) : 0;
    for (size_t row = 0; row < rows; row++)
        for (int i = 0; i < count; i++) {
            size_t span = shape_span(&parts[i]->shape, axis, shape->rank);
            memcpy(data, parts[i]->data + row * span, span * sizeof *data);
            data += span;
        }
    return joined;
}

const Array *graph_concat(Graph *graph, const Array *const *parts, int count, int axis) {
    if (count < 1)
        return REFUSE(graph, "it joins nothing");
    for (int i = 0; i < count; i++)
        if (!parts[i])
            return NULL;
    Shape shape = parts[0]->shape;
    if (!resolve_axis(graph, shape.rank, &axis))
        return NULL;
    const Array *computed = NULL;
    shape.dims[axis] = 0;
    for (int i = 0; i < count; i++) {
        Shape part = parts[i]->shape;
        int length = part.dims[axis];
        part.dims[axis] = shape.dims[axis];
        if (!shape_equal(&part, &shape) || length > MAX_MODEL_VALUES - shape.dims[axis])
            return REFUSE(graph, "%s and %s cannot be joined", shape_text(&parts[0]->shape).text,
                          shape_text(&parts[i]->shape).text);
        shape.dims[axis] += length;
        if (!computed && !parts[i]->data)
            computed = parts[i];
    }
    if (!computed)
        return concat_constants(graph, parts, count, axis, &shape);
    if (computed->shape.dims[axis] == shape.dims[axis])
        return computed;

    Layout layout = layout_of(graph, computed);
    Node node = node_of(OP_CONCAT, -1);
    node.axis = layout_include(&layout, axis);
    for (int i = 0; i < count; i++) {
        if (node.input_count == MAX_INPUTS) {
            node.inputs[0] = add_node(graph, &node);
            node.input_count = 1;
        }
        if (parts[i]->shape.dims[axis])
            node.inputs[node.input_count++] = place(graph, parts[i], &layout);
    }
    return array_at(graph, add_node(graph, &node), &shape, &layout);
}

const Array *graph_pad(Graph *graph, const Array *x, int axis, int before, int after, float fill) {
    if (!x || !resolve_axis(graph, x->shape.rank, &axis))
        return NULL;
    if (before < 0 || after < 0)
        x = graph_slice(graph, x, axis, MAX(-before, 0), after < 0 ? after : x->shape.dims[axis],
                        1);
    if (!x || (before <= 0 && after <= 0))
        return x;
    Node node = node_of(OP_PAD, 0);
    node.before = MAX(before, 0);
    node.after = MAX(after, 0);
    node.value = fill;
    return along_axis(graph, x, axis, node);
}

const Array *graph_repeat(Graph *graph, const Array *x, int axis, int times) {
    if (!x || !resolve_axis(graph, x->shape.rank, &axis))
        return NULL;
    if (times == 0)
        return empty_along(graph, x->shape, axis);
    if (times == 1)
        return x;
    Node node = node_of(OP_REPEAT, 0);
    node.times = times;
    return along_axis(graph, x, axis, node);
}

const Array *graph_expand(Graph *graph, const Array *x, const Shape *shape) {
    x = graph_raise_rank(graph, x, shape->rank);
    if (!x)
        return NULL;
    Shape asked = x->shape, full;
    for (int axis = 0, added = asked.rank - shape->rank; axis < asked.rank; axis++)
        asked.dims[axis] = axis < added ? 1 : shape->dims[axis - added];
    if (!common_shape(graph, &x->shape, &asked, &full))
        return NULL;
    if (shape_equal(&x->shape, &full))
        return x;
    if (x->data) {
        ptrdiff_t strides[MAX_RANK];
        row_major_strides(&x->shape, strides);
        for (int axis = 0; axis < full.rank; axis++)
            strides[axis] *= x->shape.dims[axis] != 1;
        return constant_view(graph, x, &full, 0, strides);
    }
    for (int axis = 0; x && axis < full.rank; axis++)
        if (x->shape.dims[axis] == 1)
            x = graph_repeat(graph, x, axis, full.dims[axis]);
    return x;
}
