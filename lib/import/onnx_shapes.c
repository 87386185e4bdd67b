// The ONNX ops that make constants or move values about.
#include <math.h>

#include "base/memory.h"
#include "import/onnx.h"

static const Array *identity(OnnxCall *call) {
    return call->in[0];
}

static const Array *dropout(OnnxCall *call) {
    float training = 0;
    if (!onnx_number(call, "training_mode", 2, &training))
        return NULL;
    return training != 0 ? REFUSE(call->graph, "it was exported in training mode") : call->in[0];
}

static const Array *constant(OnnxCall *call) {
    Graph *graph = call->graph;
    const Onnx__AttributeProto *tensor = onnx_attribute(call, "value");
    const Onnx__AttributeProto *reals = onnx_attribute(call, "value_floats");
    Integers list = {1, {onnx_int(call, "value_int", 0)}};
    if (tensor && tensor->t)
        return onnx_tensor(graph, tensor->t, call->path);
    if (onnx_attribute(call, "value_float"))
        return constant_scalar(graph, (float)onnx_real(call, "value_float", 0));
    if (onnx_attribute(call, "value_int"))
        return graph_reshape(graph, constant_list(graph, &list), (Shape){0});
    if (onnx_attribute(call, "value_ints"))
        return onnx_list(call, "value_ints", -1, &list) ? constant_list(graph, &list) : NULL;
    if (!reals)
        return REFUSE(graph, "this kind of constant is not supported");
    float *data;
    Array *value =
        constant_new(graph, &(Shape){1, {(int)reals->n_floats}}, MAX_MODEL_VALUES, &data);
    for (size_t i = 0; value && i < reals->n_floats; i++)
        data[i] = reals->floats[i];
    return value;
}

static bool shape_operand(const OnnxCall *call, int input, Shape *shape) {
    Integers list;
    return constant_integers(call->graph, call->in[input], &list) &&
           shape_from_list(call->graph, &list, shape);
}

static const Array *constant_of_shape(OnnxCall *call) {
    Graph *graph = call->graph;
    Shape shape;
    if (!shape_operand(call, 0, &shape))
        return NULL;
    const Array *fill = onnx_attribute(call, "value") ? constant(call) : constant_scalar(graph, 0);
    return graph_expand(graph, graph_reshape(graph, fill, (Shape){0}), &shape);
}

static const Array *range(OnnxCall *call) {
    float start, limit, step, *data;
    if (!constant_number(call->graph, call->in[0], &start) ||
        !constant_number(call->graph, call->in[1], &limit) ||
        !constant_number(call->graph, call->in[2], &step))
        return NULL;
    int count = (int)fminf(fmaxf(ceilf((limit - start) / step), 0), 0x1p30f);
    Array *value = constant_new(call->graph, &(Shape){1, {count}}, MAX_FOLDED_VALUES, &data);
    if (!value)
        return NULL;
    for (int i = 0; i < count; i++)
        data[i] = start + (float)i * step;
    value->integer = call->in[0]->integer;
    return value;
}

static const Array *shape_of(OnnxCall *call) {
    return graph_slice(call->graph, constant_lengths(call->graph, call->in[0]), 0,
                       onnx_int(call, "start", 0), onnx_int(call, "end", MAX_RANK), 1);
}

static const Array *size_of(OnnxCall *call) {
    Integers list = {1, {(int)shape_size(&call->in[0]->shape)}};
    return graph_reshape(call->graph, constant_list(call->graph, &list), (Shape){0});
}

static const Array *cast(OnnxCall *call) {
    const Array *x = call->in[0];
    int type = onnx_int(call, "to", 0);
    bool integer = call->in[1] ? call->in[1]->integer : onnx_is_integer(type);
    if (!x->data)
        return integer ? REFUSE(call->graph, "casts to integers are not supported") : x;
    float *data;
    Array *y = constant_new(call->graph, &x->shape, MAX_MODEL_VALUES, &data);
    if (!y)
        return NULL;
    y->integer = integer;
    for (size_t i = 0, count = shape_size(&x->shape); i < count; i++)
        data[i] = type == ONNX__TENSOR_PROTO__DATA_TYPE__BOOL ? (float)(x->data[i] != 0)
                  : integer                                   ? truncf(x->data[i])
                                                              : x->data[i];
    return y;
}

static const Array *reshape(OnnxCall *call) {
    const Array *x = call->in[0];
    Shape shape;
    if (!shape_operand(call, 1, &shape))
        return NULL;
    for (int axis = 0; axis < MIN(shape.rank, x->shape.rank); axis++)
        if (shape.dims[axis] == 0 && !onnx_int(call, "allowzero", 0))
            shape.dims[axis] = x->shape.dims[axis];
    return graph_reshape(call->graph, x, shape);
}

static const Array *flatten(OnnxCall *call) {
    const Array *x = call->in[0];
    int axis = onnx_int(call, "axis", 1);
    if (axis != x->shape.rank && !resolve_axis(call->graph, x->shape.rank, &axis))
        return NULL;
    return graph_reshape(call->graph, x, (Shape){2, {(int)shape_span(&x->shape, 0, axis), -1}});
}

static const Array *squeeze(OnnxCall *call) {
    Integers axes;
    if (!onnx_list(call, "axes", 1, &axes))
        return NULL;
    return (call->variant ? graph_unsqueeze : graph_squeeze)(call->graph, call->in[0], &axes);
}

static const Array *transpose(OnnxCall *call) {
    Integers axes;
    if (!onnx_list(call, "perm", -1, &axes))
        return NULL;
    for (int axis = axes.count ? 0 : call->in[0]->shape.rank; axis > 0; axis--)
        axes.items[axes.count++] = axis - 1;
    return graph_transpose(call->graph, call->in[0], &axes);
}

static const Array *concat(OnnxCall *call) {
    for (int i = 0; i < call->in_count; i++)
        if (!call->in[i])
            return REFUSE(call->graph, "input %d is missing", i + 1);
    return graph_concat(call->graph, call->in, call->in_count, onnx_int(call, "axis", 0));
}

static const Array *slice(OnnxCall *call) {
    Integers starts, ends, axes, steps;
    if (!onnx_list(call, "starts", 1, &starts) || !onnx_list(call, "ends", 2, &ends) ||
        !onnx_list(call, "axes", 3, &axes) || !onnx_list(call, "steps", 4, &steps))
        return NULL;
    const Array *x = call->in[0];
    for (int i = 0; i < starts.count; i++)
        x = graph_slice(call->graph, x, axes.count ? axes.items[i] : i, starts.items[i],
                        ends.items[i], steps.count ? steps.items[i] : 1);
    return x;
}

static const Array *split(OnnxCall *call) {
    const Array *x = call->in[0];
    int axis = onnx_int(call, "axis", 0), count = (int)call->node->n_output;
    Integers lengths;
    if (!onnx_list(call, "split", 1, &lengths) || !resolve_axis(call->graph, x->shape.rank, &axis))
        return NULL;
    if (!count || (lengths.count && lengths.count != count))
        return REFUSE(call->graph, "it has %d lengths for %d parts", lengths.count, count);
    for (int i = 0, start = 0, whole = x->shape.dims[axis]; i < count; i++) {
        int length = lengths.count ? lengths.items[i] : CEIL_DIV(whole, count);
        int end = MIN(start + MAX(length, 0), whole);
        call->out[i] = graph_slice(call->graph, x, axis, start, end, 1);
        if (!call->out[i])
            return NULL;
        start = end;
    }
    return call->out[0];
}

static const Array *gather(OnnxCall *call) {
    return graph_gather(call->graph, call->in[0], onnx_int(call, "axis", 0), call->in[1]);
}

static const Array *expand(OnnxCall *call) {
    Shape shape;
    return shape_operand(call, 1, &shape) ? graph_expand(call->graph, call->in[0], &shape) : NULL;
}

// Tiling an axis is expanding a new one before it, and merging the two.
static const Array *tile(OnnxCall *call) {
    Graph *graph = call->graph;
    const Array *x = call->in[0];
    Shape times;
    if (!shape_operand(call, 1, &times))
        return NULL;
    if (times.rank != x->shape.rank)
        return REFUSE(graph, "it has %d counts for %d axes", times.rank, x->shape.rank);
    for (int axis = 0; x && axis < times.rank; axis++) {
        if (times.dims[axis] == 1)
            continue;
        Shape merged = x->shape;
        x = graph_unsqueeze(graph, x, &(Integers){1, {axis}});
        if (!x)
            return NULL;
        Shape expanded = x->shape;
        expanded.dims[axis] = times.dims[axis];
        x = graph_expand(graph, x, &expanded);
        if (!x)
            return NULL;
        merged.dims[axis] *= times.dims[axis];
        x = graph_reshape(graph, x, merged);
    }
    return x;
}

static const Array *pad(OnnxCall *call) {
    const Array *x = call->in[0];
    Integers pads, axes;
    float fill = 0;
    if (!onnx_text_is(call, "mode", "constant", "constant"))
        return REFUSE(call->graph, "only padding with a constant is supported");
    if (!onnx_list(call, "pads", 1, &pads) || !onnx_number(call, "value", 2, &fill) ||
        !onnx_list(call, "axes", 3, &axes))
        return NULL;
    int count = axes.count ? axes.count : x->shape.rank;
    if (pads.count != 2 * count)
        return REFUSE(call->graph, "it has %d pads for %d axes", pads.count, count);
    for (int i = 0; i < count; i++)
        x = graph_pad(call->graph, x, axes.count ? axes.items[i] : i, pads.items[i],
                      pads.items[count + i], fill);
    return x;
}

// Nearest-neighbour upsampling by whole factors, as PyTorch's interpolate writes it.
static const Array *resize(OnnxCall *call) {
    const Array *x = call->in[0], *scales = call->in[call->in_count == 2 ? 1 : 2];
    const Array *factors = call->in[3] ? call->in[3] : scales;
    const Shape shape = x->shape;
    const char *mode = "coordinate_transformation_mode";
    bool by_floor = call->in_count == 2 || (onnx_text_is(call, mode, "", "asymmetric") &&
                                            onnx_text_is(call, "nearest_mode", "", "floor"));
    bool by_centre = onnx_text_is(call, mode, "half_pixel", "half_pixel") &&
                     onnx_text_is(call, "nearest_mode", "round_prefer_floor", "round_prefer_floor");
    if (!onnx_text_is(call, "mode", "nearest", "nearest") || !(by_floor || by_centre) || !factors ||
        !factors->data || shape_size(&factors->shape) != (size_t)shape.rank)
        return REFUSE(call->graph, "only nearest-neighbour upsampling is supported");
    for (int axis = 0; axis < shape.rank; axis++) {
        float times = factors->data[axis] / (float)(call->in[3] ? shape.dims[axis] : 1);
        if (!(times >= 1 && times <= MAX_MODEL_WINDOW && times == floorf(times)))
            return REFUSE(call->graph, "it scales by %g; only whole factors are supported", times);
        x = graph_repeat(call->graph, x, axis, (int)times);
    }
    return x;
}

const OnnxOp ONNX_SHAPE_OPS[] = {
    {"Cast", cast, 1, 0},
    {"CastLike", cast, 2, 0},
    {"Concat", concat, 1, 0},
    {"Constant", constant, 0, 0},
    {"ConstantOfShape", constant_of_shape, 1, 0},
    {"Dropout", dropout, 1, 0},
    {"Expand", expand, 2, 0},
    {"Flatten", flatten, 1, 0},
    {"Gather", gather, 2, 0},
    {"Identity", identity, 1, 0},
    {"Pad", pad, 1, 0},
    {"Range", range, 3, 0},
    {"Reshape", reshape, 2, 0},
    {"Resize", resize, 1, 0},
    {"Shape", shape_of, 1, 0},
    {"Size", size_of, 1, 0},
    {"Slice", slice, 1, 0},
    {"Split", split, 1, 0},
    {"Squeeze", squeeze, 1, false},
    {"Tile", tile, 2, 0},
    {"Transpose", transpose, 1, 0},
    {"Unsqueeze", squeeze, 1, true},
    {0},
};
