#include "modelfile/ops.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "modelfile/op_parts.h"

#define INT(key, member, low, high)                                                                \
    { key, FIELD_INT, offsetof(Node, member), low, high, NULL }
#define REAL(member, low, high)                                                                    \
    { #member, FIELD_REAL, offsetof(Node, member), low, high, NULL }
#define NUMBER(member) REAL(member, -FLT_MAX, FLT_MAX)
#define WIDTH INT("width", width, 1, MAX_NODE_WIDTH)
#define AXIS INT("axis", axis, 0, MAX_RANK - 1)
#define ENDS INT("before", before, 0, MAX_NODE_OUTPUT), INT("after", after, 0, MAX_NODE_OUTPUT)
#define SLIDING(axis, along, first, last)                                                          \
    INT("kernel_" along, window[axis].size, 1, MAX_KERNEL_SIZE),                                   \
        INT("stride_" along, window[axis].stride, 1, MAX_KERNEL_SIZE),                             \
        INT("dilation_" along, window[axis].dilation, 1, MAX_KERNEL_SIZE),                         \
        INT("pad_" first, window[axis].before, 0, MAX_KERNEL_SIZE),                                \
        INT("pad_" last, window[axis].after, 0, MAX_KERNEL_SIZE)
#define WINDOW SLIDING(0, "height", "top", "bottom"), SLIDING(1, "width", "left", "right")
#define GROUPS INT("groups", groups, 1, MAX_NODE_WIDTH)
#define DIRECTION                                                                                  \
    { "direction", FIELD_CHOICE, offsetof(Node, direction), 0, 0, DIRECTION_CHOICES }
#define COUNT_PADDING                                                                              \
    { "count_padding", FIELD_BOOL, offsetof(Node, count_padding), 0, 0, NULL }
#define ATTRIBUTES(...) .attributes = ((const Field[]){__VA_ARGS__, {0}})

// Defines an op's function of a value x and, if it has two inputs, a value y.
#define SCALAR(name, result)                                                                       \
    static float name##_scalar(const Node *node, float x, float y) {                               \
        (void)node, (void)y;                                                                       \
        return (float)(result);                                                                    \
    }
SCALAR(relu, fmaxf(x, 0))
SCALAR(leaky_relu, x < 0 ? node->alpha * x : x)
SCALAR(clip, fmin(fmax(x, node->low), node->high))
SCALAR(sigmoid, 1 / (1 + expf(-x)))
SCALAR(tanh, tanhf(x))
SCALAR(hard_sigmoid, fmin(fmax(node->alpha *x + node->beta, 0), 1))
SCALAR(hard_swish, x *fminf(fmaxf(x / 6 + 0.5f, 0), 1))
SCALAR(silu, x / (1 + expf(-x)))
SCALAR(erf, erff(x))
SCALAR(exp, expf(x))
SCALAR(log, logf(x))
SCALAR(abs, fabsf(x))
SCALAR(sign, (x > 0) - (x < 0))
SCALAR(power, powf(x, (float)node->exponent))
SCALAR(affine, node->alpha *x + node->beta)
SCALAR(add, x + y)
SCALAR(subtract, x - y)
SCALAR(multiply, x *y)
SCALAR(divide, x / y)
SCALAR(maximum, fmaxf(x, y))
SCALAR(minimum, fminf(x, y))

#define OP(text, inputs, shape_rule, loop)                                                         \
    .name = (text), .min_inputs = (inputs), .max_inputs = (inputs), .shape = (shape_rule),         \
    .reference = (loop)
#define UNARY(name) OP(#name, 1, same_shape, scalar_reference), .scalar = name##_scalar
#define BINARY(name) OP(#name, 2, broadcast_shape, scalar_reference), .scalar = name##_scalar
#define REDUCTION(text) OP(text, 1, reduce_shape, reduce_reference), .list_key = "axes"

const Op OPS[OP_COUNT] = {
    [OP_INPUT] = {OP("input", 0, NULL, NULL)},
    [OP_CONSTANT] = {OP("constant", 0, constant_shape, constant_reference), .list_key = "shape",
                     .parameters = constant_parameters},

    [OP_CONV] = {OP("conv", 1, conv_shape, conv_reference), ATTRIBUTES(WIDTH, GROUPS, WINDOW),
                 .parameters = conv_parameters},
    [OP_DENSE] = {OP("dense", 1, dense_shape, dense_reference), ATTRIBUTES(WIDTH),
                  .parameters = dense_parameters},
    [OP_MATMUL] = {OP("matmul", 2, matmul_shape, matmul_reference)},
    [OP_GRU] = {OP("gru", 1, gru_shape, gru_reference), ATTRIBUTES(WIDTH, DIRECTION),
                .parameters = gru_parameters},
    [OP_BATCH_NORM] = {OP("batch_norm", 1, same_shape, batch_norm_reference),
                       ATTRIBUTES(REAL(epsilon, 0, FLT_MAX)), .parameters = norm_parameters},
    [OP_LAYER_NORM] = {OP("layer_norm", 1, same_shape_with_axis, layer_norm_reference),
                       ATTRIBUTES(AXIS, REAL(epsilon, 0, FLT_MAX)), .parameters = norm_parameters},

    [OP_RELU] = {UNARY(relu)},
    [OP_LEAKY_RELU] = {UNARY(leaky_relu), ATTRIBUTES(NUMBER(alpha))},
    [OP_CLIP] = {UNARY(clip), ATTRIBUTES(NUMBER(low), NUMBER(high))},
    [OP_SIGMOID] = {UNARY(sigmoid)},
    [OP_TANH] = {UNARY(tanh)},
    [OP_HARD_SIGMOID] = {UNARY(hard_sigmoid), ATTRIBUTES(NUMBER(alpha), NUMBER(beta))},
    [OP_HARD_SWISH] = {UNARY(hard_swish)},
    [OP_SILU] = {UNARY(silu)},
    [OP_ERF] = {UNARY(erf)},
    [OP_EXP] = {UNARY(exp)},
    [OP_LOG] = {UNARY(log)},
    [OP_ABS] = {UNARY(abs)},
    [OP_SIGN] = {UNARY(sign)},
    [OP_POWER] = {UNARY(power), ATTRIBUTES(NUMBER(exponent))},
    [OP_AFFINE] = {UNARY(affine), ATTRIBUTES(NUMBER(alpha), NUMBER(beta))},

    [OP_ADD] = {BINARY(add)},
    [OP_SUBTRACT] = {BINARY(subtract)},
    [OP_MULTIPLY] = {BINARY(multiply)},
    [OP_DIVIDE] = {BINARY(divide)},
    [OP_MAXIMUM] = {BINARY(maximum)},
    [OP_MINIMUM] = {BINARY(minimum)},

    [OP_AVERAGE_POOL] = {OP("average_pool", 1, pool_shape, pool_reference),
                         ATTRIBUTES(WINDOW, COUNT_PADDING)},
    [OP_MAX_POOL] = {OP("max_pool", 1, pool_shape, pool_reference), ATTRIBUTES(WINDOW)},
    [OP_REDUCE_MEAN] = {REDUCTION("reduce_mean")},
    [OP_REDUCE_SUM] = {REDUCTION("reduce_sum")},
    [OP_REDUCE_MAX] = {REDUCTION("reduce_max")},
    [OP_SOFTMAX] = {OP("softmax", 1, same_shape_with_axis, softmax_reference), ATTRIBUTES(AXIS)},

    [OP_RESHAPE] = {OP("reshape", 1, reshape_shape, copy_reference), .list_key = "shape"},
    [OP_TRANSPOSE] = {OP("transpose", 1, transpose_shape, transpose_reference),
                      .list_key = "order"},
    [OP_CONCAT] = {.name = "concat",
                   .min_inputs = 1,
                   .max_inputs = MAX_INPUTS,
                   .shape = concat_shape,
                   .reference = concat_reference,
                   ATTRIBUTES(AXIS)},
    [OP_SLICE] = {OP("slice", 1, slice_shape, reindex_reference),
                  ATTRIBUTES(AXIS, ENDS, INT("every", every, 1, MAX_NODE_OUTPUT))},
    [OP_PAD] = {OP("pad", 1, pad_shape, reindex_reference), ATTRIBUTES(AXIS, ENDS, NUMBER(value))},
    [OP_REPEAT] = {OP("repeat", 1, repeat_shape, reindex_reference),
                   ATTRIBUTES(AXIS, INT("times", times, 1, MAX_NODE_OUTPUT))},

    [OP_DROPOUT] = {OP("dropout", 1, same_shape, copy_reference),
                    ATTRIBUTES(REAL(share, 0, 1 - DBL_EPSILON))},
    [OP_REVERSE_GRADIENT] = {OP("reverse_gradient", 1, same_shape, copy_reference)},
};

int op_find(const char *name) {
    for (int op = 0; op < OP_COUNT; op++)
        if (strcmp(OPS[op].name, name) == 0)
            return op;
    return -1;
}

Node node_of(int op, int input) {
    const Sliding pointwise = {.size = 1, .stride = 1, .dilation = 1};
    return (Node){.op = op,
                  .inputs = {input},
                  .input_count = input >= 0,
                  .groups = 1,
                  .window = {pointwise, pointwise},
                  .every = 1,
                  .times = 1,
                  .epsilon = 1e-5,
                  .alpha = 1,
                  .low = -FLT_MAX,
                  .high = FLT_MAX,
                  .exponent = 1};
}

Node node_of_two(int op, int first, int second) {
    Node node = node_of(op, first);
    node.inputs[node.input_count++] = second;
    return node;
}

size_t shape_span(const Shape *shape, int first, int end) {
    size_t size = 1;
    for (int axis = first; axis < end; axis++)
        size *= (size_t)shape->dims[axis];
    return size;
}

bool shape_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

ShapeText shape_text(const Shape *shape) {
    ShapeText result = {""};
    for (int axis = 0, used = 0; axis < shape->rank; axis++)
        used += snprintf(result.text + used, sizeof result.text - used, axis ? "x%d" : "%d",
                         shape->dims[axis]);
    return result;
}
