// Values that are known at import: weights, and the arithmetic of shapes.
#include <math.h>

#include "base/memory.h"
#include "import/layout.h"

Array *constant_new(Graph *graph, const Shape *shape, size_t limit, float **data) {
    double span = 1; // without empty axes, so that no product of lengths can overflow
    Array value = {.shape = *shape};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0)
            return REFUSE(graph, "a tensor has a negative length");
        span *= MAX(shape->dims[axis], 1);
        value.order[axis] = axis;
    }
    if (span > (double)limit)
        return REFUSE(graph, "a tensor of %s has more than %zu values", shape_text(shape).text,
                      limit);
    value.data = *data = graph_allocate(graph, shape_size(shape), sizeof(float));
    return value.data ? array_copy(graph, &value) : NULL;
}

const Array *constant_scalar(Graph *graph, float number) {
    float *data;
    Array *value = constant_new(graph, &(Shape){0}, 1, &data);
    if (value)
        *data = number;
    return value;
}

const Array *constant_list(Graph *graph, const Integers *list) {
    float *data;
    Array *value = constant_new(graph, &(Shape){1, {list->count}}, MAX_FOLDED_VALUES, &data);
    if (!value)
        return NULL;
    for (int i = 0; i < list->count; i++)
        data[i] = (float)list->items[i];
    value->integer = true;
    return value;
}

const Array *constant_lengths(Graph *graph, const Array *x) {
    Integers list = {.count = x->shape.rank};
    for (int axis = 0; axis < list.count; axis++)
        list.items[axis] = x->shape.dims[axis];
    return constant_list(graph, &list);
}

bool constant_integers(Graph *graph, const Array *value, Integers *list) {
    if (!value)
        return false;
    if (!value->data)
        return FAIL(graph->err, "a shape, axis or position depends on the audio");
    if (shape_size(&value->shape) > COUNT_OF(list->items))
        return FAIL(graph->err, "a list has more than %zu numbers", COUNT_OF(list->items));
    *list = (Integers){.count = (int)shape_size(&value->shape)};
    for (int i = 0; i < list->count; i++)
        list->items[i] = (int)fminf(fmaxf(value->data[i], -0x1p30f), 0x1p30f);
    return true;
}

bool constant_number(Graph *graph, const Array *value, float *number) {
    if (!value)
        return false;
    if (!value->data || shape_size(&value->shape) != 1)
        return FAIL(graph->err, "an operand must be one constant number");
    *number = value->data[0];
    return true;
}

bool shape_from_list(Graph *graph, const Integers *list, Shape *shape) {
    if (list->count > MAX_RANK)
        return FAIL(graph->err, "a tensor has more than %d axes", MAX_RANK);
    *shape = (Shape){.rank = list->count};
    for (int axis = 0; axis < list->count; axis++)
        shape->dims[axis] = list->items[axis];
    return true;
}

bool resolve_axis(Graph *graph, int rank, int *axis) {
    if (*axis < -rank || *axis >= rank)
        return FAIL(graph->err, "there is no axis %d among %d", *axis, rank);
    *axis += *axis < 0 ? rank : 0;
    return true;
}

bool resolve_axes(Graph *graph, int rank, const Integers *list, unsigned *axes) {
    *axes = 0;
    for (int i = 0; i < list->count; i++) {
        int axis = list->items[i];
        if (!resolve_axis(graph, rank, &axis))
            return false;
        if (*axes >> axis & 1)
            return FAIL(graph->err, "axis %d is given twice", axis);
        *axes |= 1u << axis;
    }
    return true;
}

void row_major_strides(const Shape *shape, ptrdiff_t *strides) {
    for (int axis = 0; axis < shape->rank; axis++)
        strides[axis] = (ptrdiff_t)shape_span(shape, axis + 1, shape->rank);
}

const Array *constant_view(Graph *graph, const Array *x, const Shape *shape, ptrdiff_t offset,
                           const ptrdiff_t *strides) {
    float *data;
    Array *view = constant_new(graph, shape, MAX(shape_size(&x->shape), MAX_FOLDED_VALUES), &data);
    if (!view)
        return NULL;
    view->integer = x->integer;
    int index[MAX_RANK] = {0};
    for (size_t i = 0, count = shape_size(shape); i < count; i++) {
        data[i] = x->data[offset];
        for (int axis = shape->rank - 1; axis >= 0; axis--) {
            offset += strides[axis];
            if (++index[axis] < shape->dims[axis])
                break;
            offset -= strides[axis] * shape->dims[axis];
            index[axis] = 0;
        }
    }
    return view;
}

bool common_shape(Graph *graph, const Shape *a, const Shape *b, Shape *shape) {
    *shape = *a;
    for (int axis = 0; axis < a->rank; axis++) {
        if (a->dims[axis] == 1)
            shape->dims[axis] = b->dims[axis];
        else if (b->dims[axis] != 1 && b->dims[axis] != a->dims[axis])
            return FAIL(graph->err, "shapes %s and %s do not fit together", shape_text(a).text,
                        shape_text(b).text);
    }
    return true;
}
