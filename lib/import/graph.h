// Builds a model from tensor operations as NumPy, ONNX and TFLite define them.
//
// Operations on constants are computed at once. Transposing and reshaping only change how a value
// is viewed; a node is added when a later operation needs another order in memory.
//
// Every operation returns NULL on failure, with the cause in graph->err, and passes a NULL operand
// on. So a sequence of them needs one check, at its end.
#pragma once

#include "modelfile/model.h"

enum { MAX_GRAPH_OUTPUTS = 32, MAX_FOLDED_VALUES = 1 << 22 };

typedef struct {
    Shape shape;       // as in the file, with the batch axis; rank 0 is a scalar
    const float *data; // a constant's values, row-major; NULL if a node computes them
    bool integer;      // a constant that divides without remainder; exact up to 2^24
    int node;
    int order[MAX_RANK]; // the axes as they lie in the node's memory, slowest first
} Array;

typedef struct {
    const char *name;
    const Array *value;
} GraphOutput;

typedef struct {
    Model *model;
    Error *err;
    GraphOutput outputs[MAX_GRAPH_OUTPUTS];
    int output_count;
    size_t budget; // bytes that values may still take
    void **blocks;
    size_t block_count, block_capacity;
} Graph;

#define REFUSE(graph, ...) (error_set((graph)->err, __VA_ARGS__), NULL)

// Zeroed memory that lasts until graph_free.
void *graph_allocate(Graph *graph, size_t count, size_t size);
// Frees the values and the model.
void graph_free(Graph *graph);
bool graph_add_output(Graph *graph, const char *name, const Array *value);

// Constants.

typedef struct {
    int count, items[2 * MAX_INPUTS];
} Integers;

// A constant of zeros, which the caller fills in through *data. It may have `limit` values.
Array *constant_new(Graph *graph, const Shape *shape, size_t limit, float **data);
const Array *constant_scalar(Graph *graph, float number);
const Array *constant_list(Graph *graph, const Integers *list);
// The list of a value's lengths.
const Array *constant_lengths(Graph *graph, const Array *x);
// A constant's values, clamped to +-2^30.
bool constant_integers(Graph *graph, const Array *value, Integers *list);
bool constant_number(Graph *graph, const Array *value, float *number);
bool shape_from_list(Graph *graph, const Integers *list, Shape *shape);
// Counts a negative axis from the end, and checks it.
bool resolve_axis(Graph *graph, int rank, int *axis);
// The same for a list, giving a bit per axis.
bool resolve_axes(Graph *graph, int rank, const Integers *list, unsigned *axes);

// Moving values about. Axes may be negative.

// One length may be -1.
const Array *graph_reshape(Graph *graph, const Array *x, Shape shape);
// Drops axes of length 1: those listed, or all if `axes` is empty.
const Array *graph_squeeze(Graph *graph, const Array *x, const Integers *axes);
const Array *graph_unsqueeze(Graph *graph, const Array *x, const Integers *axes);
// Adds leading axes of length 1.
const Array *graph_raise_rank(Graph *graph, const Array *x, int rank);
const Array *graph_transpose(Graph *graph, const Array *x, const Integers *axes);
// As Python's x[start:end:step].
const Array *graph_slice(Graph *graph, const Array *x, int axis, int start, int end, int step);
const Array *graph_gather(Graph *graph, const Array *x, int axis, const Array *indices);
const Array *graph_concat(Graph *graph, const Array *const *parts, int count, int axis);
const Array *graph_pad(Graph *graph, const Array *x, int axis, int before, int after, float fill);
// Gives each position `times` times.
const Array *graph_repeat(Graph *graph, const Array *x, int axis, int times);
const Array *graph_expand(Graph *graph, const Array *x, const Shape *shape);

// Arithmetic.

// Applies the op of one input that `node` describes.
const Array *graph_map(Graph *graph, const Array *x, Node node);
const Array *graph_unary(Graph *graph, const Array *x, int op);
const Array *graph_affine(Graph *graph, const Array *x, double alpha, double beta);
const Array *graph_power(Graph *graph, const Array *x, double exponent);
const Array *graph_clip(Graph *graph, const Array *x, double low, double high);
// OP_ADD to OP_MINIMUM, with broadcasting.
const Array *graph_binary(Graph *graph, const Array *a, const Array *b, int op);
// OP_REDUCE_* over `axes`; none changes nothing.
const Array *graph_reduce(Graph *graph, const Array *x, int op, const Integers *axes, bool keep);
const Array *graph_softmax(Graph *graph, const Array *x, int axis);
const Array *graph_prelu(Graph *graph, const Array *x, const Array *slope);
const Array *graph_gelu(Graph *graph, const Array *x, bool by_tanh);

// Layers. Images are [1][channels][height][width], or lack the width. A bias may be NULL.

// Pads so that the output has length / stride positions, rounded up. An odd position goes last,
// or first if `odd_first`.
void pad_same(Sliding *sliding, int length, bool odd_first);
// `weight` is [out][in / groups][height][width].
const Array *graph_conv(Graph *graph, const Array *x, const Array *weight, const Array *bias,
                        const Sliding window[2]);
// `node` gives the op, the window and count_padding.
const Array *graph_pool(Graph *graph, const Array *x, Node node);
// Along the last axis; `weight` is [out][in].
const Array *graph_dense(Graph *graph, const Array *x, const Array *weight, const Array *bias);
const Array *graph_matmul(Graph *graph, const Array *a, const Array *b);
// Along axis 1. The parameters are in the order of the SLOT_* numbers.
const Array *graph_batch_norm(Graph *graph, const Array *x, const Array *const parameters[4],
                              double epsilon);
// To mean 0 and variance 1 over the axes from `axis` on, then scaled and shifted by broadcasting.
const Array *graph_normalise(Graph *graph, const Array *x, int axis, const Array *weight,
                             const Array *bias, double epsilon);
// [steps][1][in] to [steps][directions][1][width], with parameters by GRU_* slot.
const Array *graph_gru(Graph *graph, const Array *x, int direction, int width,
                       const Array *const parameters[2 * GRU_SLOTS]);
