// Convolutions of any shape, and dense nodes, as matrix products over tiles of output pixels:
//
//     rows = the input's pixels, or each one's gathered taps, or a depthwise convolution of them
//     output = activation(rows * weights + bias) + shortcut
//
// A tile's rows are made and used while they are in the cache. Batch norm is part of the weights.
#include <math.h>
#include <string.h>

#include "kernel/channels.h"
#include "kernel/depthwise.h"
#include "nn/linear.h"

enum {
    TILE_MULTIPLE = 24,        // pixels: whole tiles of the GEMM and depthwise kernels
    TILE_FLOATS = 6144,        // the rows and results of a tile, if they can share the L1 cache
    SMALL_WEIGHTS = 1 << 14,   // more weights than this are fetched anew for each tile,
    DEEP_TILE = 144,           // so a tile has this many pixels,
    MAX_TILE_FLOATS = 1 << 18, // or what fits in this
    SPARSE_OUTPUTS = 128,
    SMALL_DENSE = 1 << 16, // a dense node of fewer weights stays in fp32
};

typedef struct {
    Depthwise depthwise;
    Linear linear;     // of the first group
    size_t group_size; // floats from one group's packed weights to the next one's
    int groups, tile;
    bool gathers;
    bool sparse; // its rows are rectified, and long enough to pay for finding their zeros
} Conv;

static const Node *input_of(const Layer *layer, const Node *node) {
    return &layer->model->nodes[node->inputs[0]];
}

// The kernels clip for nothing, which covers ReLU. True if that is all the activation does.
static bool as_clipping(const Node *activation, float *low, float *high) {
    const bool clips = activation && activation->op == OP_CLIP;
    const bool rectifies = activation && activation->op == OP_RELU;
    *low = clips ? (float)activation->low : rectifies ? 0 : -INFINITY;
    *high = clips ? (float)activation->high : INFINITY;
    return clips || rectifies || !activation;
}

static void finish_activation(const Stage *stage, float *values, size_t count) {
    float low, high;
    if (!as_clipping(stage->activation, &low, &high))
        apply_unary(stage->activation, values, count, values);
}

static Depthwise lay_out_depthwise(const Layer *layer, Bump *bump) {
    const Node *node = layer->depthwise.node;
    Depthwise conv = {.channels = node->width, .one_input = layer->in.channels == 1};
    for (int axis = 0; axis < 2; axis++) {
        conv.size[axis] = node->window[axis].size;
        conv.stride[axis] = node->window[axis].stride;
        conv.dilation[axis] = node->window[axis].dilation;
        conv.padding[axis] = node->window[axis].before;
    }
    as_clipping(layer->depthwise.activation, &conv.low, &conv.high);
    conv.weights = bump_alloc(bump, (size_t)(1 + conv.size[0] * conv.size[1]) *
                                        ROUND_UP(conv.channels, PANEL));
    return conv;
}

// Bytes are fine enough only for an input that is clipped to a small range, as by ReLU6.
static Linear lay_out_linear(const Layer *layer, Bump *bump) {
    const Node *node = layer->stage.node, *input = input_of(layer, node);
    const size_t weights = node->tensors[SLOT_WEIGHT].size;
    const int depth = (int)(weights / node->width);
    const bool bounded = input->op == OP_CLIP && input->low == 0 && input->high <= 8;
    Dtype dtype = layer->dtype;
    if (depth < 32 ||
        (node->op == OP_DENSE && (weights < SMALL_DENSE || layer->mode != MODE_INFER)))
        dtype = DTYPE_FP32;
    else if (allows_int8(layer, node) && bounded && input->high > 0)
        dtype = DTYPE_INT8;
    return linear_lay_out(depth, node->width / node->groups, dtype,
                          bounded ? (float)input->high : 0, bump);
}

static Conv lay_out_conv(const Layer *layer, Bump *bump) {
    const Node *node = layer->stage.node;
    Conv conv = {0};
    if (layer->depthwise.node)
        conv.depthwise = lay_out_depthwise(layer, bump);
    if (node) {
        const size_t start = bump->used;
        conv.linear = lay_out_linear(layer, bump);
        conv.groups = node->groups;
        conv.group_size = bump->used - start;
        bump_alloc(bump, (conv.groups - 1) * conv.group_size);
        float low, high;
        conv.sparse = as_clipping(input_of(layer, node), &low, &high) && low == 0 &&
                      conv.linear.packed.dtype == DTYPE_FP32 && conv.linear.inputs % PANEL == 0 &&
                      conv.linear.outputs >= SPARSE_OUTPUTS;
        const Node pointwise = node_of(OP_CONV, -1);
        conv.gathers =
            conv.groups > 1 || memcmp(node->window, pointwise.window, sizeof node->window) != 0;
    }
    const int inputs = conv.linear.inputs, outputs = node ? node->width : conv.depthwise.channels;
    conv.tile = (size_t)inputs * outputs <= SMALL_WEIGHTS
                    ? TILE_MULTIPLE * MAX(1, TILE_FLOATS / TILE_MULTIPLE / MAX(inputs + outputs, 1))
                    : MAX(1, MIN(DEEP_TILE, MAX_TILE_FLOATS / MAX(inputs, 1)));
    return conv;
}

static Linear group_linear(const Conv *conv, int group) {
    Linear linear = conv->linear;
    linear.packed.values += group * conv->group_size;
    linear.bias += group * conv->group_size;
    linear.panel += group * conv->group_size;
    return linear;
}

static size_t tile_floats(const Conv *conv) {
    return ROUND_UP((size_t)conv->tile * conv->linear.inputs, PANEL);
}

static Needs conv_needs(const Layer *layer, int clips, int frames, int shards) {
    (void)clips, (void)frames, (void)shards;
    Bump packed = {0};
    Conv conv = lay_out_conv(layer, &packed);
    return (Needs){.packed = packed.used, .scratch = 2 * tile_floats(&conv)};
}

typedef struct {
    const Model *model;
    const Stage *stage;
    int first;
} StageColumns;

static Column stage_column(const void *context, int output) {
    const StageColumns *columns = context;
    const Node *node = columns->stage->node;
    const size_t c = columns->first + output, depth = node->tensors[SLOT_WEIGHT].size / node->width;
    const Affine norm = batch_norm_affine(columns->model, columns->stage->norm, (int)c);
    return (Column){node_tensor(columns->model, node, SLOT_WEIGHT) + c * depth, norm.scale,
                    node_tensor(columns->model, node, SLOT_BIAS)[c] * norm.scale + norm.shift};
}

static void pack_depthwise(const Layer *layer, const Depthwise *conv) {
    const size_t taps = conv->size[0] * conv->size[1], padded = ROUND_UP(conv->channels, PANEL);
    memset(conv->weights, 0, (1 + taps) * padded * sizeof(float));
    for (int c = 0; c < conv->channels; c++) {
        Column column = stage_column(&(StageColumns){layer->model, &layer->depthwise, 0}, c);
        conv->weights[c] = column.bias;
        for (size_t tap = 0; tap < taps; tap++)
            conv->weights[(1 + tap) * padded + c] = column.weights[tap] * column.scale;
    }
}

static void conv_pack(const Layer *layer) {
    Conv conv = lay_out_conv(layer, BUMP_AT(layer->packed));
    if (layer->depthwise.node)
        pack_depthwise(layer, &conv.depthwise);
    for (int group = 0; group < conv.groups; group++) {
        const Sliding *window = layer->stage.node->window;
        Linear linear = group_linear(&conv, group);
        linear_pack(&linear, window[0].size * window[1].size, stage_column,
                    &(StageColumns){layer->model, &layer->stage, group * linear.outputs});
    }
}

// Where the clips' values lie back to back, a tile may span clips: all are then one run of pixels.
typedef struct {
    const OpContext *op;
    Conv conv;
    int clip_pixels, outputs;
    int64_t first_pixel, end_pixel; // of each run
    int run_tiles;
} Job;

typedef struct {
    int clip, pixel, count; // the pixel counts from the start of that clip
} Tile;

// rows [count][taps][one group's channels], for pixels of one output row.
static void gather_taps(const Node *node, const Image *image, int channels, int group, int row,
                        int column, int count, float *rows) {
    const Sliding *down = &node->window[0], *across = &node->window[1];
    const size_t share = channels / node->groups;
    for (; count > 0; count--, column++) {
        for (int i = 0; i < down->size; i++) {
            const int y = row * down->stride + i * down->dilation - down->before;
            for (int j = 0; j < across->size; j++, rows += share) {
                const int x = column * across->stride + j * across->dilation - across->before;
                if (y < 0 || y >= image->height || x < 0 || x >= image->width)
                    memset(rows, 0, share * sizeof(float));
                else
                    memcpy(rows,
                           image->values + ((size_t)y * image->width + x) * channels +
                               group * share,
                           share * sizeof(float));
            }
        }
    }
}

// Fills a row per pixel of the tile, from the depthwise convolution if there is one.
static void make_rows(const Job *job, Tile tile, int group, float *rows) {
    const Layer *layer = job->op->layer;
    const Shape *in = input_shape(job->op, 0), *out = output_shape(job->op);
    const DepthwiseKernels *kernels = KERNELS(depthwise_kernels);
    const size_t depth =
        layer->depthwise.node ? job->conv.depthwise.channels : job->conv.linear.inputs;
    int row = tile.pixel / out->dims[1], column = tile.pixel % out->dims[1];
    for (int done = 0, count; done < tile.count; done += count, column = 0) {
        const Image image = {at(job->op->inputs[0], tile.clip), in->dims[0], in->dims[1]};
        count = MIN(tile.count - done, out->dims[1] - column);
        if (layer->depthwise.node)
            kernels->forward(&job->conv.depthwise, &image, row, column, count, rows + done * depth);
        else
            gather_taps(layer->node, &image, in->dims[2], group, row, column, count,
                        rows + done * depth);
        if (++row == out->dims[0])
            row = 0, tile.clip++;
    }
    finish_activation(&layer->depthwise, rows, tile.count * depth);
}

static void tile_forward(void *context, int task, int thread) {
    const Job *job = context;
    const OpContext *op = job->op;
    const Layer *layer = op->layer;
    const Conv *conv = &job->conv;
    const int64_t first = job->first_pixel + (int64_t)(task % job->run_tiles) * conv->tile;
    const Tile tile = {task / job->run_tiles + (int)(first / job->clip_pixels),
                       (int)(first % job->clip_pixels),
                       (int)MIN(conv->tile, job->end_pixel - first)};
    const size_t offset = (size_t)tile.pixel * job->outputs;
    const size_t size = (size_t)tile.count * job->outputs;
    float *out = at(op->output, tile.clip) + offset;
    float *made = at(op->scratch, thread), *converted = made + tile_floats(conv);
    if (!layer->stage.node)
        make_rows(job, tile, 0, out);
    for (int group = 0; group < conv->groups; group++) {
        const Linear linear = group_linear(conv, group);
        const float *rows = made;
        if (layer->depthwise.node || conv->gathers)
            make_rows(job, tile, group, made);
        else
            rows = at(op->inputs[0], tile.clip) + (size_t)tile.pixel * linear.inputs;
        Gemm gemm =
            linear_gemm(&linear, rows, 1, tile.count, out + group * linear.outputs, converted);
        gemm.c_row = job->outputs;
        gemm.clip =
            as_clipping(layer->stage.activation, &gemm.low, &gemm.high) && layer->stage.activation;
        if (conv->sparse) { // fp32 needs no conversion, so that memory is free
            KERNELS(gemm_kernels)->find_nonzero(&gemm, (int32_t *)converted);
            gemm.nonzero = (int32_t *)converted;
        }
        KERNELS(gemm_kernels)->multiply(&gemm);
    }
    finish_activation(&layer->stage, out, size);
    if (layer->input_count > 1)
        KERNELS(channel_kernels)->add(at(op->inputs[1], tile.clip) + offset, size, out);
}

static void run_pixels(Job *job, int runs, int64_t first, int64_t end) {
    job->first_pixel = first;
    job->end_pixel = end;
    job->run_tiles = (int)CEIL_DIV(end - first, job->conv.tile);
    pool_run(job->op->pool, job->run_tiles * runs, tile_forward, job);
}

static void conv_forward(OpContext *op) {
    const Layer *layer = op->layer;
    const size_t size = shape_size(output_shape(op));
    Job job = {op, lay_out_conv(layer, BUMP_AT(layer->packed)),
               .outputs = shape_channels(output_shape(op))};
    job.clip_pixels = (int)(size / job.outputs);
    bool joined = op->output.stride == size;
    for (int i = 0; i < layer->input_count; i++)
        joined &= op->inputs[i].stride == shape_size(input_shape(op, i));
    const int row_pixels = job.clip_pixels / output_shape(op)->dims[0];
    if (op->known_first)
        run_pixels(&job, 1, 0, (int64_t)op->known_first * row_pixels);
    run_pixels(&job, joined ? 1 : op->clips, (int64_t)op->known_end * row_pixels,
               (int64_t)job.clip_pixels * (joined ? op->clips : 1));
}

const LayerOps conv_ops = {conv_needs, conv_pack, conv_forward};
