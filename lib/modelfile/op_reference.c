// Each op as plain loops, with sums in double precision.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "modelfile/op_parts.h"

// A tensor seen as [outer][length][inner] around one axis.
typedef struct {
    size_t outer, length, inner;
} Split;

static Split split_at(const Shape *shape, int axis) {
    return (Split){shape_span(shape, 0, axis), (size_t)shape->dims[axis],
                   shape_span(shape, axis + 1, shape->rank)};
}

// The position in `part` that position `index` of `whole` repeats, along their first `axes`.
static size_t broadcast_index(const Shape *whole, const Shape *part, int axes, size_t index) {
    size_t result = 0, stride = 1;
    for (int axis = axes - 1; axis >= 0; axis--) {
        if (part->dims[axis] > 1)
            result += index % (size_t)whole->dims[axis] * stride;
        index /= (size_t)whole->dims[axis];
        stride *= (size_t)part->dims[axis];
    }
    return result;
}

// The input pixel under tap (i, j) of the kernel at output pixel (row, column); NULL in the
// padding.
static const float *pixel_under(const Operands *o, int row, int column, int i, int j) {
    const Sliding *down = &o->node->window[0], *across = &o->node->window[1];
    const int height = o->in[0]->dims[0], width = o->in[0]->dims[1], channels = o->in[0]->dims[2];
    int y = row * down->stride + i * down->dilation - down->before;
    int x = column * across->stride + j * across->dilation - across->before;
    return y >= 0 && y < height && x >= 0 && x < width
               ? o->x[0] + ((size_t)y * width + x) * channels
               : NULL;
}

static double dot(const float *a, const float *b, size_t b_stride, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i * b_stride];
    return sum;
}

void constant_reference(const Operands *o) {
    memcpy(o->y, o->parameters[SLOT_WEIGHT], shape_size(o->out) * sizeof(float));
}

void copy_reference(const Operands *o) {
    memcpy(o->y, o->x[0], shape_size(o->out) * sizeof(float));
}

// x [height][width][groups * inputs], weight [outputs][inputs][rows][columns]
void conv_reference(const Operands *o) {
    const Node *node = o->node;
    const int inputs = o->in[0]->dims[2] / node->groups, outputs = node->width;
    const int columns = node->window[1].size, taps = node->window[0].size * columns;
    float *y = o->y;
    for (int row = 0; row < o->out->dims[0]; row++) {
        for (int column = 0; column < o->out->dims[1]; column++) {
            for (int c = 0; c < outputs; c++) {
                const float *weight = o->parameters[SLOT_WEIGHT] + (size_t)c * inputs * taps;
                const int group = c / (outputs / node->groups);
                double sum = o->parameters[SLOT_BIAS][c];
                for (int tap = 0; tap < taps; tap++) {
                    const float *pixel = pixel_under(o, row, column, tap / columns, tap % columns);
                    if (pixel)
                        sum += dot(pixel + group * inputs, weight + tap, taps, inputs);
                }
                *y++ = (float)sum;
            }
        }
    }
}

void pool_reference(const Operands *o) {
    const Node *node = o->node;
    const int columns = node->window[1].size, taps = node->window[0].size * columns;
    float *y = o->y;
    for (int row = 0; row < o->out->dims[0]; row++) {
        for (int column = 0; column < o->out->dims[1]; column++) {
            for (int c = 0; c < o->out->dims[2]; c++) {
                double sum = 0, highest = -INFINITY;
                int count = 0;
                for (int tap = 0; tap < taps; tap++) {
                    const float *pixel = pixel_under(o, row, column, tap / columns, tap % columns);
                    count += pixel || node->count_padding;
                    if (pixel) {
                        sum += pixel[c];
                        highest = fmax(highest, pixel[c]);
                    }
                }
                *y++ = (float)(node->op == OP_MAX_POOL ? highest : sum / MAX(count, 1));
            }
        }
    }
}

// x [rows][inputs], weight [outputs][inputs]
void dense_reference(const Operands *o) {
    const int inputs = shape_channels(o->in[0]), outputs = o->node->width;
    for (size_t row = 0; row < shape_size(o->out) / outputs; row++)
        for (size_t c = 0; c < (size_t)outputs; c++)
            o->y[row * outputs + c] =
                (float)(o->parameters[SLOT_BIAS][c] + dot(o->x[0] + row * inputs,
                                                          o->parameters[SLOT_WEIGHT] + c * inputs,
                                                          1, inputs));
}

// a [...][rows][depth], b [...][depth][columns]
void matmul_reference(const Operands *o) {
    const int leading = o->out->rank - 2, depth = shape_channels(o->in[0]);
    const size_t rows = o->out->dims[leading], columns = shape_channels(o->out);
    float *y = o->y;
    for (size_t n = 0; n < shape_span(o->out, 0, leading); n++) {
        const float *a = o->x[0] + broadcast_index(o->out, o->in[0], leading, n) * rows * depth;
        const float *b = o->x[1] + broadcast_index(o->out, o->in[1], leading, n) * depth * columns;
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                *y++ = (float)dot(a + i * depth, b + j, columns, depth);
    }
}

// x [inputs] and the state before, which is NULL for zeros, to the state after: [width].
static void gru_step(const float *const *parameters, int inputs, int width, const float *x,
                     const float *before, float *after) {
    for (int unit = 0; unit < width; unit++) {
        double from_input[3], from_state[3];
        for (int gate = 0; gate < 3; gate++) {
            size_t row = (size_t)gate * width + unit;
            from_input[gate] = parameters[GRU_INPUT_BIAS][row] +
                               dot(x, parameters[GRU_INPUT_WEIGHT] + row * inputs, 1, inputs);
            from_state[gate] = parameters[GRU_STATE_BIAS][row];
            if (before)
                from_state[gate] +=
                    dot(before, parameters[GRU_STATE_WEIGHT] + row * width, 1, width);
        }
        double reset = 1 / (1 + exp(-from_input[0] - from_state[0]));
        double update = 1 / (1 + exp(-from_input[1] - from_state[1]));
        double candidate = tanh(from_input[2] + reset * from_state[2]);
        after[unit] = (float)((1 - update) * candidate + update * (before ? before[unit] : 0));
    }
}

// x [steps][inputs], y [steps][directions][width]
void gru_reference(const Operands *o) {
    const int steps = o->in[0]->dims[0], inputs = o->in[0]->dims[1], width = o->node->width;
    const int directions = gru_directions(o->node);
    for (int d = 0; d < directions; d++) {
        const bool reverse = d == 1 || o->node->direction == DIRECTION_REVERSE;
        const float *before = NULL;
        for (int step = 0; step < steps; step++) {
            size_t t = reverse ? steps - 1 - step : step;
            float *after = o->y + (t * directions + d) * width;
            gru_step(o->parameters + d * GRU_SLOTS, inputs, width, o->x[0] + t * inputs, before,
                     after);
            before = after;
        }
    }
}

static float normalised(const Operands *o, size_t i, double mean, double variance) {
    const size_t c = i % shape_channels(o->out);
    return (float)((o->x[0][i] - mean) / sqrt(variance + o->node->epsilon) *
                       o->parameters[SLOT_WEIGHT][c] +
                   o->parameters[SLOT_BIAS][c]);
}

void batch_norm_reference(const Operands *o) {
    const size_t channels = shape_channels(o->out);
    for (size_t i = 0; i < shape_size(o->out); i++)
        o->y[i] = normalised(o, i, o->parameters[SLOT_MEAN][i % channels],
                             o->parameters[SLOT_VARIANCE][i % channels]);
}

void layer_norm_reference(const Operands *o) {
    const size_t count = shape_span(o->out, o->node->axis, o->out->rank);
    for (size_t first = 0; first < shape_size(o->out); first += count) {
        double mean = 0, variance = 0;
        for (size_t i = first; i < first + count; i++)
            mean += o->x[0][i] / (double)count;
        for (size_t i = first; i < first + count; i++)
            variance += (o->x[0][i] - mean) * (o->x[0][i] - mean) / (double)count;
        for (size_t i = first; i < first + count; i++)
            o->y[i] = normalised(o, i, mean, variance);
    }
}

void scalar_reference(const Operands *o) {
    const size_t count = shape_size(o->out);
    for (size_t i = 0; i < count; i++) {
        float x[2] = {0};
        for (int k = 0; k < o->node->input_count; k++)
            x[k] = o->x[k][broadcast_index(o->out, o->in[k], o->out->rank, i)];
        o->y[i] = OPS[o->node->op].scalar(o->node, x[0], x[1]);
    }
}

void reduce_reference(const Operands *o) {
    const int op = o->node->op;
    const size_t count = shape_size(o->in[0]), results = shape_size(o->out);
    for (size_t i = 0; i < results; i++)
        o->y[i] = op == OP_REDUCE_MAX ? -INFINITY : 0;
    for (size_t i = 0; i < count; i++) {
        float *y = o->y + broadcast_index(o->in[0], o->out, o->out->rank, i);
        *y = op == OP_REDUCE_MAX ? fmaxf(*y, o->x[0][i]) : *y + o->x[0][i];
    }
    for (size_t i = 0; op == OP_REDUCE_MEAN && i < results; i++)
        o->y[i] *= (float)results / (float)count;
}

void softmax_reference(const Operands *o) {
    const Split s = split_at(o->out, o->node->axis);
    for (size_t line = 0; line < s.outer * s.inner; line++) {
        const size_t first = line / s.inner * s.length * s.inner + line % s.inner;
        const float *x = o->x[0] + first;
        float *y = o->y + first, highest = -INFINITY;
        double total = 0;
        for (size_t i = 0; i < s.length * s.inner; i += s.inner)
            highest = fmaxf(highest, x[i]);
        for (size_t i = 0; i < s.length * s.inner; i += s.inner)
            total += y[i] = expf(x[i] - highest);
        for (size_t i = 0; i < s.length * s.inner; i += s.inner)
            y[i] = (float)(y[i] / total);
    }
}

// Counts through the result's positions like an odometer, and follows each move in the input.
void transpose_reference(const Operands *o) {
    const int rank = o->out->rank;
    const size_t count = shape_size(o->out);
    size_t strides[MAX_RANK] = {0}, from = 0;
    int position[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        strides[axis] = shape_span(o->in[0], o->node->list.dims[axis] + 1, rank);
    for (size_t i = 0; i < count; i++) {
        o->y[i] = o->x[0][from];
        for (int axis = rank - 1; axis >= 0; axis--) {
            from += strides[axis];
            if (++position[axis] < o->out->dims[axis])
                break;
            from -= strides[axis] * position[axis];
            position[axis] = 0;
        }
    }
}

void concat_reference(const Operands *o) {
    const int axis = o->node->axis;
    float *y = o->y;
    for (size_t outer = 0; outer < shape_span(o->out, 0, axis); outer++) {
        for (int i = 0; i < o->node->input_count; i++) {
            size_t count = shape_span(o->in[i], axis, o->out->rank);
            memcpy(y, o->x[i] + outer * count, count * sizeof(float));
            y += count;
        }
    }
}

// Slice, pad and repeat: each position along the axis is one of the input's, or padding.
void reindex_reference(const Operands *o) {
    const Node *node = o->node;
    const Split in = split_at(o->in[0], node->axis);
    float *y = o->y;
    for (size_t outer = 0; outer < in.outer; outer++) {
        for (int position = 0; position < o->out->dims[node->axis]; position++) {
            int from = node->op == OP_SLICE ? node->before + position * node->every
                       : node->op == OP_PAD ? position - node->before
                                            : position / node->times;
            bool inside = from >= 0 && (size_t)from < in.length;
            for (size_t i = 0; i < in.inner; i++)
                *y++ = inside ? o->x[0][(outer * in.length + from) * in.inner + i]
                              : (float)node->value;
        }
    }
}
