#include "kernel/elementwise.h"

#include <math.h>

#include "kernel/sigmoid.h"

INLINE Vec clipped(Vec x, float low, float high) {
    return lesser(splat(high), greater(splat(low), x));
}

INLINE Vec unary_of(const UnaryKind kind, float a, float b, Vec x) {
    switch (kind) {
    case UNARY_CLIP:
        return clipped(x, a, b);
    case UNARY_AFFINE:
        return a * x + b;
    case UNARY_LEAKY_RELU:
        return greater(splat(0), x) + a * lesser(splat(0), x);
    case UNARY_SIGMOID:
        return sigmoid(a * x);
    case UNARY_TANH:
        return hyperbolic_tangent(x);
    case UNARY_HARD_SIGMOID:
        return clipped(a * x + b, 0, 1);
    case UNARY_HARD_SWISH:
        return x * clipped(x * (1.0f / 6) + 0.5f, 0, 1);
    case UNARY_SILU:
        return times_sigmoid(x, x, false);
    case UNARY_ABS:
        return magnitude(x);
    case UNARY_SIGN:
        return __builtin_convertvector((x < 0) - (x > 0), Vec);
    default:
        for (int i = 0; i < (int)a; i++)
            x = kind == UNARY_SQUARE ? x * x : lane_roots(x);
        return x;
    }
}

INLINE void unary_as(const UnaryKind kind, Unary f, const float *in, size_t count, float *out) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(out + i, unary_of(kind, f.a, f.b, load(in + i)));
    const int left = (int)(count - i);
    if (left)
        store_first(out + i, unary_of(kind, f.a, f.b, load_first(in + i, left)), left);
}

// Each kind gets a loop of its own.
static void unary(Unary function, const float *in, size_t count, float *out) {
    UNROLL for (UnaryKind kind = 0; kind <= UNARY_ROOT; kind++) {
        if (kind == function.kind)
            unary_as(kind, function, in, count, out);
    }
}

INLINE Vec binary_of(const Binary function, Vec a, Vec b) {
    return function == BINARY_ADD        ? a + b
           : function == BINARY_SUBTRACT ? a - b
           : function == BINARY_MULTIPLY ? a * b
           : function == BINARY_DIVIDE   ? a / b
           : function == BINARY_MAXIMUM  ? greater(a, b)
                                         : lesser(a, b);
}

INLINE Vec operand_at(Operand operand, int j, int count) {
    return operand.step ? load_first(operand.values + j, count) : splat(*operand.values);
}

INLINE void binary_as(const Binary function, Operand a, Operand b, int rows, int count,
                      float *out) {
    for (; rows > 0; rows--, a.values += a.row, b.values += b.row, out += count) {
        int j = 0;
        for (; j + LANES <= count; j += LANES)
            store(out + j, binary_of(function, operand_at(a, j, LANES), operand_at(b, j, LANES)));
        const int left = count - j;
        if (left)
            store_first(out + j,
                        binary_of(function, operand_at(a, j, left), operand_at(b, j, left)), left);
    }
}

static void binary(Binary function, Operand a, Operand b, int rows, int count, float *out) {
    UNROLL for (Binary kind = 0; kind <= BINARY_MINIMUM; kind++) {
        if (kind == function)
            binary_as(kind, a, b, rows, count, out);
    }
}

INLINE Vec reduced(const Pixels *p, int channel, int count, const Binary function) {
    const Vec start = splat(function == BINARY_ADD ? 0 : -INFINITY);
    Vec even = start, odd = start; // two chains hide the adder's latency
    for (int i = 0; i < p->rows; i++) {
        const float *from = p->values + i * p->row + channel;
        int j = 0;
        for (; j + 2 <= p->columns; j += 2, from += 2 * p->column) {
            even = binary_of(function, even, load_first(from, count));
            odd = binary_of(function, odd, load_first(from + p->column, count));
        }
        if (j < p->columns)
            even = binary_of(function, even, load_first(from, count));
    }
    return binary_of(function, even, odd);
}

static void reduce(const Pixels *pixels, bool maximum, float factor, float *out) {
    for (int c = 0; c < pixels->channels; c += LANES) {
        const int left = pixels->channels - c;
        Vec result = maximum        ? reduced(pixels, c, left, BINARY_MAXIMUM)
                     : left < LANES ? reduced(pixels, c, left, BINARY_ADD)
                                    : reduced(pixels, c, LANES, BINARY_ADD);
        store_first(out + c, result * factor, left);
    }
}

const ElementwiseKernels VARIANT_NAME(elementwise_kernels) = {unary, binary, reduce};
