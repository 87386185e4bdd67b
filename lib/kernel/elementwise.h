// Functions of one or two arrays, value by value, and reductions. They take any count.
#pragma once

#include <stddef.h>

#include "kernel/variant.h"

typedef enum {
    UNARY_CLIP,       // to a .. b
    UNARY_AFFINE,     // a x + b
    UNARY_LEAKY_RELU, // a x where x < 0
    UNARY_SIGMOID,    // of a x
    UNARY_TANH,
    UNARY_HARD_SIGMOID, // a x + b, clipped to 0 .. 1
    UNARY_HARD_SWISH,
    UNARY_SILU,
    UNARY_ABS,
    UNARY_SIGN,
    UNARY_SQUARE, // `a` times over, for the powers 2, 4 and so on
    UNARY_ROOT,   // the square root, likewise
} UnaryKind;

typedef struct {
    UnaryKind kind;
    float a, b;
} Unary;

typedef enum {
    BINARY_ADD,
    BINARY_SUBTRACT,
    BINARY_MULTIPLY,
    BINARY_DIVIDE,
    BINARY_MAXIMUM,
    BINARY_MINIMUM,
} Binary;

// Value (i, j) is at i * row + j * step. A step is 1, or 0 to repeat a value along the row.
typedef struct {
    const float *values;
    size_t row, step;
} Operand;

// A rectangle of pixels, of which (i, j) starts at i * row + j * column.
typedef struct {
    const float *values;
    int rows, columns, channels;
    size_t row, column;
} Pixels;

// `out` may be an input.
typedef struct {
    void (*unary)(Unary function, const float *in, size_t count, float *out);
    // out [rows][count]
    void (*binary)(Binary function, Operand a, Operand b, int rows, int count, float *out);
    // out [channels] = the sum over the pixels, or their maximum, times `factor`
    void (*reduce)(const Pixels *pixels, bool maximum, float factor, float *out);
} ElementwiseKernels;

DECLARE_VARIANTS(ElementwiseKernels, elementwise_kernels);
