// Nodes that are layers by themselves. Those that a vector kernel suits take it; the rest run their
// op's reference loop.
#include <math.h>
#include <string.h>

#include "kernel/elementwise.h"
#include "nn/layer.h"

static bool as_unary(const Node *node, Unary *unary) {
    static const UnaryKind kinds[OP_COUNT] = {[OP_LEAKY_RELU] = UNARY_LEAKY_RELU,
                                              [OP_TANH] = UNARY_TANH,
                                              [OP_HARD_SIGMOID] = UNARY_HARD_SIGMOID,
                                              [OP_HARD_SWISH] = UNARY_HARD_SWISH,
                                              [OP_SILU] = UNARY_SILU,
                                              [OP_ABS] = UNARY_ABS,
                                              [OP_SIGN] = UNARY_SIGN,
                                              [OP_AFFINE] = UNARY_AFFINE};
    int doublings;
    switch (node->op) {
    case OP_RELU:
        *unary = (Unary){UNARY_CLIP, 0, INFINITY};
        return true;
    case OP_CLIP:
        *unary = (Unary){UNARY_CLIP, (float)node->low, (float)node->high};
        return true;
    case OP_SIGMOID:
        *unary = (Unary){UNARY_SIGMOID, 1, 0};
        return true;
    case OP_POWER:
        if (frexp(node->exponent, &doublings) != 0.5 || abs(--doublings) > 3)
            return false;
        *unary = (Unary){doublings < 0 ? UNARY_ROOT : UNARY_SQUARE, (float)abs(doublings), 0};
        return true;
    default:
        *unary = (Unary){kinds[node->op], (float)node->alpha, (float)node->beta};
        return unary->kind != UNARY_CLIP;
    }
}

void apply_unary(const Node *node, const float *in, size_t count, float *out) {
    Unary unary;
    if (!node)
        memmove(out, in, count * sizeof(float));
    else if (as_unary(node, &unary))
        KERNELS(elementwise_kernels)->unary(unary, in, count, out);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = OPS[node->op].scalar(node, in[i], 0);
}

// The axes of a result, the innermost first, with each input's stride along them: 0 if it repeats.
typedef struct {
    int count;
    size_t lengths[MAX_RANK], strides[2][MAX_RANK];
} Loops;

// Neighbouring axes along which the same inputs repeat become one.
static Loops loops_of(const Shape *const *in, const Shape *out) {
    Loops loops = {.lengths = {1, 1}};
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        if (out->dims[axis] == 1)
            continue;
        bool merges = loops.count > 0;
        for (int k = 0; merges && k < 2; k++)
            merges = (in[k]->dims[axis] > 1) == (loops.strides[k][loops.count - 1] > 0);
        if (merges) {
            loops.lengths[loops.count - 1] *= out->dims[axis];
            continue;
        }
        for (int k = 0; k < 2; k++)
            loops.strides[k][loops.count] =
                in[k]->dims[axis] > 1 ? shape_span(in[k], axis + 1, out->rank) : 0;
        loops.lengths[loops.count++] = out->dims[axis];
    }
    return loops;
}

static void apply_binary(Binary function, const Operands *o) {
    const Loops loops = loops_of(o->in, o->out);
    const size_t block = loops.lengths[0] * loops.lengths[1],
                 blocks = shape_size(o->out) / MAX(block, 1);
    for (size_t n = 0; n < blocks; n++) {
        Operand operands[2];
        for (int k = 0; k < 2; k++) {
            operands[k] = (Operand){o->x[k], loops.strides[k][1], loops.strides[k][0]};
            for (size_t axis = 2, rest = n; axis < (size_t)loops.count;
                 rest /= loops.lengths[axis++])
                operands[k].values += rest % loops.lengths[axis] * loops.strides[k][axis];
        }
        KERNELS(elementwise_kernels)
            ->binary(function, operands[0], operands[1], (int)loops.lengths[1],
                     (int)loops.lengths[0], o->y + n * block);
    }
}

// False unless the reduced axes are neighbours, with channels after them.
static bool apply_reduction(const Operands *o) {
    const Shape *const both[] = {o->in[0], o->out};
    const Loops loops = loops_of(both, o->in[0]);
    if (loops.count < 2 || loops.count > 3 || loops.strides[1][0] == 0)
        return false;
    const size_t channels = loops.lengths[0], length = loops.lengths[1];
    const float factor = o->node->op == OP_REDUCE_MEAN ? 1 / (float)length : 1;
    for (size_t n = 0; n < shape_size(o->out); n += channels) {
        Pixels pixels = {o->x[0] + n * length, 1, (int)length, (int)channels, 0, channels};
        KERNELS(elementwise_kernels)
            ->reduce(&pixels, o->node->op == OP_REDUCE_MAX, factor, o->y + n);
    }
    return true;
}

// The count of a kernel's taps that lie inside the image, and the position of the first.
static int taps_inside(const Sliding *sliding, int position, int length, int *first) {
    const int start = position * sliding->stride - sliding->before;
    const int count = MIN(length, start + sliding->size) - MAX(start, 0);
    *first = count > 0 ? MAX(start, 0) : 0;
    return MAX(count, 0);
}

static bool apply_pool(const Operands *o) {
    const Node *node = o->node;
    if (node->window[0].dilation > 1 || node->window[1].dilation > 1)
        return false;
    const ElementwiseKernels *kernels = KERNELS(elementwise_kernels);
    const int *in = o->in[0]->dims, taps = node->window[0].size * node->window[1].size;
    Pixels pixels = {.channels = in[2], .row = (size_t)in[1] * in[2], .column = in[2]};
    float *y = o->y;
    for (int row = 0, top, left; row < o->out->dims[0]; row++) {
        pixels.rows = taps_inside(&node->window[0], row, in[0], &top);
        for (int column = 0; column < o->out->dims[1]; column++, y += in[2]) {
            pixels.columns = taps_inside(&node->window[1], column, in[1], &left);
            pixels.values = o->x[0] + top * pixels.row + left * pixels.column;
            const int count = node->count_padding ? taps : MAX(pixels.rows * pixels.columns, 1);
            const bool maximum = node->op == OP_MAX_POOL;
            kernels->reduce(&pixels, maximum, maximum ? 1 : 1 / (float)count, y);
        }
    }
    return true;
}

static bool apply_kernel(const Operands *o) {
    const int op = o->node->op;
    _Static_assert(OP_MINIMUM - OP_ADD == BINARY_MINIMUM, "both list the functions in one order");
    if (OPS[op].scalar && o->node->input_count == 1)
        apply_unary(o->node, o->x[0], shape_size(o->out), o->y);
    else if (OPS[op].scalar && o->x[1])
        apply_binary((Binary)(op - OP_ADD), o);
    else if (op == OP_AVERAGE_POOL || op == OP_MAX_POOL)
        return apply_pool(o);
    else
        return op >= OP_REDUCE_MEAN && op <= OP_REDUCE_MAX && apply_reduction(o);
    return true;
}

static Operands operands_of(const OpContext *op, int clip) {
    const Layer *layer = op->layer;
    Operands o = {layer->node, .out = output_shape(op), .y = at(op->output, clip)};
    for (int i = 0; i < layer->input_count; i++) {
        o.in[i] = input_shape(op, i);
        o.x[i] = at(op->inputs[i], clip);
    }
    for (int slot = 0; slot < MAX_SLOTS && layer->tensors[slot]; slot++)
        o.parameters[slot] = layer_tensor(layer, slot);
    return o;
}

static void clip_forward(void *context, int clip, int thread) {
    (void)thread;
    const Operands operands = operands_of(context, clip);
    if (!operands.x[0] || !apply_kernel(&operands)) // a constant has no input
        OPS[operands.node->op].reference(&operands);
}

static void node_forward(OpContext *op) {
    pool_run(op->pool, op->clips, clip_forward, op);
}

const LayerOps node_ops = {.forward = node_forward};

Affine batch_norm_affine(const Model *model, const Node *norm, int channel) {
    if (!norm)
        return (Affine){1, 0};
    const double scale = node_tensor(model, norm, SLOT_WEIGHT)[channel] /
                         sqrt(node_tensor(model, norm, SLOT_VARIANCE)[channel] + norm->epsilon);
    return (Affine){(float)scale, (float)(node_tensor(model, norm, SLOT_BIAS)[channel] -
                                          node_tensor(model, norm, SLOT_MEAN)[channel] * scale)};
}

// A batch norm by itself is packed as its scales, then its shifts.
static Needs batch_norm_needs(const Layer *layer, int clips, int frames, int shards) {
    (void)clips, (void)frames, (void)shards;
    return (Needs){.packed = 2 * layer->tensors[SLOT_WEIGHT]->size};
}

static void batch_norm_pack(const Layer *layer) {
    const int channels = shape_channels(&layer->node->shape);
    for (int c = 0; c < channels; c++) {
        const Affine affine = batch_norm_affine(layer->model, layer->node, c);
        layer->packed[c] = affine.scale;
        layer->packed[channels + c] = affine.shift;
    }
}

static void batch_norm_forward(OpContext *op) {
    const int channels = shape_channels(output_shape(op));
    const Shape all = {2, {(int)(shape_size(output_shape(op)) / channels), channels}};
    const Shape one_row = {2, {1, channels}};
    for (int clip = 0; clip < op->clips; clip++) {
        Operands o = {.in = {&all, &one_row},
                      &all,
                      {at(op->inputs[0], clip), op->layer->packed},
                      .y = at(op->output, clip)};
        apply_binary(BINARY_MULTIPLY, &o);
        o.x[0] = o.y;
        o.x[1] += channels;
        apply_binary(BINARY_ADD, &o);
    }
}

const LayerOps batch_norm_ops = {batch_norm_needs, batch_norm_pack, batch_norm_forward};
