// The primitive ops that a model is made of. One table, OPS, holds all that defines each: its
// attributes, shapes, parameters and a plain loop that computes it; see sedpipe-model(5).
//
// A node's value is one row-major tensor for one window: there is no batch axis, and channels come
// last. An image is [height][width][channels]; a sequence is [steps][channels].
#pragma once

#include <stddef.h>

#include "stream/fields.h"

enum { MAX_RANK = 6, MAX_INPUTS = 16, MAX_SLOTS = 8, NODE_NAME_SIZE = 48 };
enum {
    MAX_NODE_WIDTH = 1 << 14,  // outputs of a convolution, dense layer or GRU
    MAX_NODE_OUTPUT = 1 << 26, // values of a node per window
    MAX_KERNEL_SIZE = 1 << 12, // along one axis; also bounds strides, dilations and padding
};

enum {
    OP_INPUT,    // node 0: scaled log-mel, [frames][bands][1]
    OP_CONSTANT, // its parameter, of shape `list`

    OP_CONV,       // image to image of `width` channels, by `window` and `groups`
    OP_DENSE,      // the last axis to `width` values: x W' + b
    OP_MATMUL,     // [...][m][k] times [...][k][n], of equal rank; leading axes of 1 are repeated
    OP_GRU,        // sequence to [steps][directions * width], by PyTorch's equations, from zeros
    OP_BATCH_NORM, // per channel, by the running statistics and `epsilon`
    OP_LAYER_NORM, // over the axes from `axis` on, then a weight and bias per channel

    // Of one input, value by value.
    OP_RELU,
    OP_LEAKY_RELU, // `alpha` x where x < 0
    OP_CLIP,       // to `low` .. `high`
    OP_SIGMOID,
    OP_TANH,
    OP_HARD_SIGMOID, // `alpha` x + `beta`, clipped to 0 .. 1
    OP_HARD_SWISH,
    OP_SILU,
    OP_ERF,
    OP_EXP,
    OP_LOG,
    OP_ABS,
    OP_SIGN,
    OP_POWER,  // x to the `exponent`
    OP_AFFINE, // `alpha` x + `beta`

    // Of two inputs of equal rank, value by value; axes of 1 are repeated.
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MAXIMUM,
    OP_MINIMUM,

    OP_AVERAGE_POOL, // of an image, by `window`; `count_padding` counts the padding as zeros
    OP_MAX_POOL,
    OP_REDUCE_MEAN, // over the axes in `list`, which stay, with length 1
    OP_REDUCE_SUM,
    OP_REDUCE_MAX,
    OP_SOFTMAX, // along `axis`

    OP_RESHAPE,   // to `list`, where 0 keeps an axis's length and one -1 takes what is left
    OP_TRANSPOSE, // axis i of the result is axis list[i] of the input
    OP_CONCAT,    // up to MAX_INPUTS inputs, along `axis`
    OP_SLICE,     // along `axis`: drops `before` and `after` positions, then takes every `every`th
    OP_PAD,       // along `axis`: adds `before` and `after` positions of `value`
    OP_REPEAT,    // along `axis`: gives each position `times` times

    // The identity, but in training.
    OP_DROPOUT,          // drops the `share`
    OP_REVERSE_GRADIENT, // negates the gradient
    OP_COUNT
};

// A node's parameters, in PyTorch's shapes. Parameter P of node N is the tensor "N.P".
enum { SLOT_WEIGHT, SLOT_BIAS }; // conv [out][in / groups][h][w], dense [out][in], norms, constant
enum { SLOT_MEAN = 2, SLOT_VARIANCE }; // batch norm's running statistics
// weight_ih [3 width][in], weight_hh, bias_ih, bias_hh, with gates in the order reset, update, new.
// A bidirectional layer's reverse direction has the next GRU_SLOTS.
enum { GRU_INPUT_WEIGHT, GRU_STATE_WEIGHT, GRU_INPUT_BIAS, GRU_STATE_BIAS, GRU_SLOTS };

#define DIRECTION_CHOICES "both|forward|reverse"
enum { DIRECTION_BOTH, DIRECTION_FORWARD, DIRECTION_REVERSE };

typedef struct {
    int rank, dims[MAX_RANK];
} Shape;

typedef struct {
    const char *name; // NULL for a slot that the node does not use
    int rank, shape[MAX_RANK];
    bool statistic;      // measured in training, not learned
    size_t offset, size; // in Model.values; offsets are multiples of 16, with zeros between
    float *pending;      // holds the values in place of that, until the next model_lay_out
} Tensor;

// How a kernel slides along one axis of an image. What is left at the end is dropped.
typedef struct {
    int size, stride, dilation, before, after; // the last two are padding
} Sliding;

typedef struct {
    char name[NODE_NAME_SIZE];
    int op;                              // OP_*
    int inputs[MAX_INPUTS], input_count; // earlier nodes; the file holds their names
    bool training_only;
    bool frozen; // training leaves its parameters and statistics as they are

    // Attributes. Each op has the few that OPS lists.
    int width, groups, direction;
    Sliding window[2]; // along the height and the width
    bool count_padding;
    int axis, before, after, every, times;
    double epsilon, alpha, beta, low, high, exponent, value, share;
    Shape list;

    // Derived from the above.
    Shape shape;      // for a whole window
    unsigned varying; // a bit per axis whose length depends on the count of input frames
    Tensor tensors[MAX_SLOTS];
} Node;

// One node's values, for its reference loop.
typedef struct {
    const Node *node;
    const Shape *in[MAX_INPUTS], *out;
    const float *x[MAX_INPUTS], *parameters[MAX_SLOTS];
    float *y;
} Operands;

typedef struct {
    const char *name;
    int min_inputs, max_inputs;
    const Field *attributes; // may be NULL
    const char *list_key;    // what the file calls `list`, if the op has one
    // Checks the inputs' shapes against the attributes, and gives the result's.
    bool (*shape)(const Node *node, const Shape *const *in, Shape *out, Error *err);
    // Names and shapes the parameters; NULL if there are none.
    void (*parameters)(const Node *node, const Shape *in, Tensor *tensors);
    // Slow and plain: the definition that the fused layers are tested against.
    void (*reference)(const Operands *operands);
    // For ops that go value by value; the second argument is 0 for those of one input.
    float (*scalar)(const Node *node, float x, float second);
} Op;

extern const Op OPS[OP_COUNT];

// The OP_* of this name, or -1.
int op_find(const char *name);
// A node with no name and default attributes: sizes, strides, groups, `every`, `times`, `alpha`
// and `exponent` 1, epsilon 1e-5, no clipping, all else 0. It has no input if `input` is -1.
Node node_of(int op, int input);
// The same with two inputs.
Node node_of_two(int op, int first, int second);

// The product of the lengths of the axes from `first` up to, but without, `end`.
size_t shape_span(const Shape *shape, int first, int end);
bool shape_equal(const Shape *a, const Shape *b);

typedef struct {
    char text[12 * MAX_RANK];
} ShapeText;
// Such as "96x64x1".
ShapeText shape_text(const Shape *shape);

static inline size_t shape_size(const Shape *shape) {
    return shape_span(shape, 0, shape->rank);
}

static inline int shape_channels(const Shape *shape) {
    return shape->dims[shape->rank - 1];
}

static inline int gru_directions(const Node *node) {
    return node->direction == DIRECTION_BOTH ? 2 : 1;
}
