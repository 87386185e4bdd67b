// Each op's rule for the shape of its result, and for those of its parameters.
#include <limits.h>
#include <stdint.h>

#include "base/memory.h"
#include "modelfile/op_parts.h"

static bool check_rank(const Shape *shape, int rank, const char *kind, Error *err) {
    return shape->rank == rank ||
           FAIL(err, "its input is %s, not %s", shape_text(shape).text, kind);
}

static bool set_length(Shape *shape, int axis, int64_t length, Error *err) {
    if (length < 1 || length > INT_MAX)
        return FAIL(err, "it leaves %s along axis %d", length < 1 ? "nothing" : "too much", axis);
    shape->dims[axis] = (int)length;
    return true;
}

static bool misfit(const Shape *a, const Shape *b, Error *err) {
    return FAIL(err, "its inputs, %s and %s, do not fit", shape_text(a).text, shape_text(b).text);
}

// Along the first `axes`, where a length of 1 is repeated to match the other.
static bool broadcast(const Shape *a, const Shape *b, int axes, Shape *out, Error *err) {
    *out = *a;
    for (int axis = 0; axis < axes; axis++) {
        if (a->dims[axis] != b->dims[axis] && MIN(a->dims[axis], b->dims[axis]) != 1)
            return misfit(a, b, err);
        out->dims[axis] = MAX(a->dims[axis], b->dims[axis]);
    }
    return true;
}

bool same_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    (void)node, (void)err;
    *out = *in[0];
    return true;
}

bool same_shape_with_axis(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    *out = *in[0];
    return node->axis < out->rank ||
           FAIL(err, "its input, %s, has no axis %d", shape_text(out).text, node->axis);
}

bool constant_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    (void)in;
    *out = node->list;
    for (int axis = 0; axis < out->rank; axis++)
        if (!set_length(out, axis, out->dims[axis], err))
            return false;
    return true;
}

bool broadcast_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    (void)node;
    if (in[0]->rank != in[1]->rank)
        return misfit(in[0], in[1], err);
    return broadcast(in[0], in[1], in[0]->rank, out, err);
}

bool pool_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    if (!check_rank(in[0], 3, "an image", err))
        return false;
    *out = *in[0];
    for (int axis = 0; axis < 2; axis++) {
        const Sliding *sliding = &node->window[axis];
        int64_t reach = (int64_t)(sliding->size - 1) * sliding->dilation + 1;
        int64_t spare = (int64_t)out->dims[axis] + sliding->before + sliding->after - reach;
        if (!set_length(out, axis, spare < 0 ? 0 : spare / sliding->stride + 1, err))
            return false;
    }
    return true;
}

bool conv_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    if (!pool_shape(node, in, out, err))
        return false;
    if (in[0]->dims[2] % node->groups || node->width % node->groups)
        return FAIL(err, "%d inputs and %d outputs do not make %d groups", in[0]->dims[2],
                    node->width, node->groups);
    out->dims[2] = node->width;
    return true;
}

bool dense_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    *out = *in[0];
    return set_length(out, out->rank - 1, node->width, err);
}

bool matmul_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    (void)node;
    const int rank = in[0]->rank;
    if (rank < 2 || in[1]->rank != rank || in[0]->dims[rank - 1] != in[1]->dims[rank - 2])
        return misfit(in[0], in[1], err);
    return broadcast(in[0], in[1], rank - 2, out, err) &&
           set_length(out, rank - 1, in[1]->dims[rank - 1], err);
}

bool gru_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    *out = (Shape){2, {in[0]->dims[0], gru_directions(node) * node->width}};
    return check_rank(in[0], 2, "a sequence", err);
}

// The list must name axes of `shape`, each at most once.
static bool check_axes(const Shape *list, const Shape *shape, Error *err) {
    unsigned seen = 0;
    for (int i = 0; i < list->rank; i++) {
        int axis = list->dims[i];
        if (axis < 0 || axis >= shape->rank || seen >> axis & 1)
            return FAIL(err, "axis %d is repeated, or none of %s", axis, shape_text(shape).text);
        seen |= 1u << axis;
    }
    return true;
}

bool reduce_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    if (!check_axes(&node->list, in[0], err))
        return false;
    *out = *in[0];
    for (int i = 0; i < node->list.rank; i++)
        out->dims[node->list.dims[i]] = 1;
    return true;
}

bool transpose_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    if (!check_rank(in[0], node->list.rank, "of the order's rank", err) ||
        !check_axes(&node->list, in[0], err))
        return false;
    out->rank = in[0]->rank;
    for (int axis = 0; axis < out->rank; axis++)
        out->dims[axis] = in[0]->dims[node->list.dims[axis]];
    return true;
}

bool reshape_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    size_t left = shape_size(in[0]);
    int open_axis = -1;
    bool fits = true;
    *out = node->list;
    for (int axis = 0; fits && axis < out->rank; axis++) {
        int *length = &out->dims[axis];
        if (*length == 0 && axis < in[0]->rank)
            *length = in[0]->dims[axis];
        if (*length == -1 && open_axis < 0)
            open_axis = axis;
        else if (*length > 0 && left % (size_t)*length == 0)
            left /= (size_t)*length;
        else
            fits = false;
    }
    if (!fits || (open_axis < 0 && left != 1))
        return FAIL(err, "%s cannot become %s", shape_text(in[0]).text,
                    shape_text(&node->list).text);
    return open_axis < 0 || set_length(out, open_axis, (int64_t)left, err);
}

bool concat_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    if (!same_shape_with_axis(node, in, out, err))
        return false;
    int64_t length = 0;
    for (int i = 0; i < node->input_count; i++) {
        out->dims[node->axis] = in[i]->dims[node->axis];
        if (!shape_equal(out, in[i]))
            return misfit(in[0], in[i], err);
        length += in[i]->dims[node->axis];
    }
    return set_length(out, node->axis, length, err);
}

bool slice_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    if (!same_shape_with_axis(node, in, out, err))
        return false;
    int64_t kept = (int64_t)out->dims[node->axis] - node->before - node->after;
    return set_length(out, node->axis, CEIL_DIV(kept, node->every), err);
}

bool pad_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    return same_shape_with_axis(node, in, out, err) &&
           set_length(out, node->axis, (int64_t)out->dims[node->axis] + node->before + node->after,
                      err);
}

bool repeat_shape(const Node *node, const Shape *const *in, Shape *out, Error *err) {
    return same_shape_with_axis(node, in, out, err) &&
           set_length(out, node->axis, (int64_t)out->dims[node->axis] * node->times, err);
}

static Tensor vector(const char *name, int length) {
    return (Tensor){.name = name, .rank = 1, .shape = {length}};
}

static Tensor matrix(const char *name, int rows, int columns) {
    return (Tensor){.name = name, .rank = 2, .shape = {rows, columns}};
}

void constant_parameters(const Node *node, const Shape *in, Tensor *tensors) {
    (void)in;
    tensors[SLOT_WEIGHT] = (Tensor){.name = "value", .rank = node->list.rank};
    for (int axis = 0; axis < node->list.rank; axis++)
        tensors[SLOT_WEIGHT].shape[axis] = node->list.dims[axis];
}

void conv_parameters(const Node *node, const Shape *in, Tensor *tensors) {
    tensors[SLOT_WEIGHT] = (Tensor){.name = "weight",
                                    .rank = 4,
                                    .shape = {node->width, shape_channels(in) / node->groups,
                                              node->window[0].size, node->window[1].size}};
    tensors[SLOT_BIAS] = vector("bias", node->width);
}

void dense_parameters(const Node *node, const Shape *in, Tensor *tensors) {
    tensors[SLOT_WEIGHT] = matrix("weight", node->width, shape_channels(in));
    tensors[SLOT_BIAS] = vector("bias", node->width);
}

void gru_parameters(const Node *node, const Shape *in, Tensor *tensors) {
    static const char *const names[2][GRU_SLOTS] = {
        {"weight_ih", "weight_hh", "bias_ih", "bias_hh"},
        {"weight_ih_reverse", "weight_hh_reverse", "bias_ih_reverse", "bias_hh_reverse"}};
    const int gates = 3 * node->width;
    for (int d = 0; d < gru_directions(node); d++, tensors += GRU_SLOTS) {
        tensors[GRU_INPUT_WEIGHT] = matrix(names[d][GRU_INPUT_WEIGHT], gates, shape_channels(in));
        tensors[GRU_STATE_WEIGHT] = matrix(names[d][GRU_STATE_WEIGHT], gates, node->width);
        tensors[GRU_INPUT_BIAS] = vector(names[d][GRU_INPUT_BIAS], gates);
        tensors[GRU_STATE_BIAS] = vector(names[d][GRU_STATE_BIAS], gates);
    }
}

void norm_parameters(const Node *node, const Shape *in, Tensor *tensors) {
    tensors[SLOT_WEIGHT] = vector("weight", shape_channels(in));
    tensors[SLOT_BIAS] = vector("bias", shape_channels(in));
    if (node->op == OP_BATCH_NORM) {
        tensors[SLOT_MEAN] = vector("running_mean", shape_channels(in));
        tensors[SLOT_VARIANCE] = vector("running_var", shape_channels(in));
        tensors[SLOT_MEAN].statistic = tensors[SLOT_VARIANCE].statistic = true;
    }
}
