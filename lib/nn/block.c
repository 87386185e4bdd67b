#include "nn/block.h"

#include <string.h>

#include "kernel/channels.h"

enum {
    PIECE_FLOATS = 3072, // z and the gate's linear part of a piece share the L1 cache
    TASK_ROWS = 32,      // or the next multiple of a strip
};

// Winograd's form in int16 takes fewer instructions than the direct one in int8, and is finer. But
// it has up to eight times the bytes of weights, which do not pay where few pixels share them: in a
// narrow image, or in a stream's single rows. The choice is the same on every CPU, so that
// calibration on one holds for all.
static Dtype convolution_dtype(const Layer *layer) {
    const int most_bands = layer->streams ? 16 : 4;
    const bool suits_int8 = layer->in.bands <= most_bands && layer->in.channels >= 64;
    return suits_int8 && allows_int8(layer, layer->node) ? DTYPE_INT8 : layer->dtype;
}

// Beside such coarse products, a sigmoid's error does not show.
static bool is_approximate(const Layer *layer) {
    return layer->dtype == DTYPE_BF16 || allows_int8(layer, layer->node);
}

static ConvBlock lay_out_block(const Layer *layer, Bump *bump) {
    const Block *node = &layer->block;
    const int bands = layer->in.bands, inputs = layer->in.channels, channels = layer->out.channels;
    const bool student = layer->mode == MODE_STUDENT;
    const int missing_rows = 3 - layer->node->window[0].size, outputs = layer->node->width;
    const Dtype gate_dtype = dtype_for(layer, layer->gate, channels);
    ConvBlock block = {
        .conv = {bands, inputs, outputs, convolution_dtype(layer), NULL, missing_rows,
                 layer->streams},
        .transposed = {bands, outputs, inputs, layer->dtype, NULL, missing_rows},
        .gate = {.depth = channels, channels, .dtype = gate_dtype},
        .gate_transposed = {.depth = channels, channels, .dtype = gate_dtype},
        .channels = channels,
        .row_size = bands * channels,
        .gated = node->activation == ACTIVATION_GLU,
        .folded = node->norm != NORM_LAYER && layer->mode == MODE_INFER,
        .batch_wide = node->norm == NORM_BATCH && layer->mode != MODE_INFER,
    };
    // From one channel, y is large and cheaper to compute than to fetch.
    block.keeps_y = inputs > 1 && (block.batch_wide || student);
    block.strip_rows = convolution_strip_rows(&block.conv);
    block.piece_rows = ROUND_UP(CEIL_DIV(PIECE_FLOATS, block.row_size), node->pool_time);

    size_t gate_size = block.gated ? packed_size(channels, channels, gate_dtype) : 0;
    block.conv.packed = bump_alloc(bump, convolution_packed_size(&block.conv));
    block.bias = bump_alloc(bump, outputs);
    block.folded_norm = norm_lay_out(bump, channels);
    block.gate.values = bump_alloc(bump, gate_size);
    block.panel = bump_alloc(bump, block.gated ? (size_t)channels * PANEL : 0);
    if (inputs == 1 && block.folded && block.gated && layer->input_count == 1 &&
        node->pool_time == 2 && node->pool_bands == 2) {
        block.stem = (Stem){bands, channels, is_approximate(layer), NULL, missing_rows};
        block.stem.weights = bump_alloc(bump, stem_weight_count(&block.stem));
    }
    if (student)
        block.gate_transposed.values = bump_alloc(bump, gate_size);
    if (student && inputs > 1)
        block.transposed.packed = bump_alloc(bump, convolution_packed_size(&block.transposed));
    return block;
}

static int task_rows(const ConvBlock *block) {
    return ROUND_UP(TASK_ROWS, block->strip_rows);
}

static int tasks_per_clip(const ConvBlock *block, int frames) {
    return CEIL_DIV(frames, task_rows(block));
}

static ConvShared lay_out_shared(const ConvBlock *block, int clips, int frames, int shards,
                                 Bump *bump) {
    ConvShared shared = {.moments.stride = 2 * block->channels};
    shared.norm = norm_lay_out(bump, block->channels);
    shared.variance = bump_alloc(bump, block->channels);
    shared.sums.stride = block->keeps_y ? 0 : 3 * convolution_sums_size(&block->conv);
    shared.sums.first = bump_alloc(bump, shards * shared.sums.stride);
    shared.moments.first =
        bump_alloc(bump, clips * tasks_per_clip(block, frames) * shared.moments.stride);
    return shared;
}

static ConvScratch lay_out_scratch(const Layer *layer, const ConvBlock *block, int frames,
                                   Bump *bump) {
    size_t piece_size = (size_t)(block->piece_rows + 1) * block->row_size;
    size_t convolution_size = convolution_scratch_size(&block->conv);
    if (layer->mode == MODE_STUDENT && block->keeps_y)
        convolution_size = MAX(convolution_size, convolution_scratch_size(&block->transposed));
    if (block->gated && block->conv.inputs == 1)
        convolution_size = MAX(convolution_size, STEM_SIDE * stem_padded_bands(block->conv.bands));
    ConvScratch scratch;
    scratch.y = bump_alloc(bump, (size_t)block->strip_rows * block->row_size);
    scratch.z = bump_alloc(bump, piece_size);
    scratch.linear = bump_alloc(bump, piece_size);
    scratch.pairs = bump_alloc(bump, piece_size);
    scratch.norm = norm_lay_out(bump, block->channels);
    scratch.moments = bump_alloc(bump, 2 * block->channels);
    scratch.convolution = bump_alloc(bump, convolution_size);
    bool student = layer->mode == MODE_STUDENT;
    scratch.gradient = bump_alloc(bump, student ? (size_t)block->strip_rows * block->row_size : 0);
    const size_t terms = block->keeps_y ? 1 : 3;
    scratch.sums = bump_alloc(bump, student ? terms * convolution_sums_size(&block->conv) : 0);
    scratch.partial = bump_alloc(bump, student ? conv_partial_size(block) : 0);
    const size_t parts_size = (size_t)layer->block.bases * block->row_size;
    scratch.parts = bump_alloc(bump, block->strip_rows * parts_size);
    scratch.parts_gradient = bump_alloc(bump, student ? frames * parts_size : 0);
    return scratch;
}

static Needs block_needs(const Layer *layer, int clips, int frames, int shards) {
    Bump packed = {0}, shared = {0}, scratch = {0};
    ConvBlock block = lay_out_block(layer, &packed);
    lay_out_shared(&block, clips, frames, shards, &shared);
    lay_out_scratch(layer, &block, frames, &scratch);
    size_t y_size = block.keeps_y ? (size_t)frames * block.row_size : 0;
    return (Needs){packed.used, shared.used, scratch.used, .kept = y_size, .work = y_size};
}

ConvJob conv_job(const OpContext *op) {
    ConvJob job = {.op = op};
    job.block = lay_out_block(op->layer, BUMP_AT(op->layer->packed));
    job.shared = lay_out_shared(&job.block, op->clips, op->frames, op->shards, BUMP_AT(op->shared));
    return job;
}

ConvScratch conv_scratch(const ConvJob *job, int thread) {
    return lay_out_scratch(job->op->layer, &job->block, job->op->frames,
                           BUMP_AT(at(job->op->scratch, thread)));
}

static void block_pack(const Layer *layer) {
    ConvBlock block = lay_out_block(layer, BUMP_AT(layer->packed));
    const float *weights = layer_tensor(layer, CONV_WEIGHT);
    memcpy(block.bias, layer_tensor(layer, CONV_BIAS), block.conv.outputs * sizeof(float));
    if (block.folded) {
        for (int c = 0; c < block.channels; c++) {
            const Affine affine = batch_norm_affine(layer->model, layer->stage.norm, c);
            block.folded_norm.scale[c] = affine.scale;
            block.folded_norm.shift[c] = affine.shift;
        }
    }
    const bool scales_weights = block.folded && !layer->block.bases;
    if (scales_weights)
        norm_apply(&block.folded_norm, block.bias, 1, block.channels, block.bias);
    if (block.stem.weights) {
        stem_pack(&block.stem, weights, block.folded_norm.scale, block.bias,
                  layer_tensor(layer, CONV_GATE_WEIGHT), layer_tensor(layer, CONV_GATE_BIAS));
        return;
    }
    convolution_pack(&block.conv, weights, scales_weights ? block.folded_norm.scale : NULL);
    if (block.transposed.packed)
        convolution_pack_transposed(&block.transposed, weights);
    if (block.gated)
        packed_fill(&block.gate, layer_tensor(layer, CONV_GATE_WEIGHT), 1, block.channels,
                    block.panel);
    if (block.gated && block.gate_transposed.values)
        packed_fill(&block.gate_transposed, layer_tensor(layer, CONV_GATE_WEIGHT), block.channels,
                    1, block.panel);
}

static float *strip_memory(const ConvJob *job, const ConvScratch *scratch, int clip,
                           const Strip *strip) {
    return job->block.keeps_y ? at(job->op->kept, clip) + strip->first * job->block.row_size
                              : scratch->y;
}

void conv_strip_products(const ConvJob *job, const ConvScratch *scratch, int clip,
                         const Strip *strip, float *out) {
    Strip in = *strip;
    in.frames = input_shape(job->op, 0)->dims[0];
    in.first += job->op->held_rows;
    convolution_forward(&job->block.conv, at(job->op->inputs[0], clip), &in, job->block.bias, false,
                        out, scratch->convolution);
}

static float *compute_y(const ConvJob *job, const ConvScratch *scratch, int clip,
                        const Strip *strip) {
    const ConvBlock *block = &job->block;
    float *y = strip_memory(job, scratch, clip, strip);
    if (!job->op->layer->block.bases) {
        conv_strip_products(job, scratch, clip, strip, y);
        return y;
    }
    const Bases bases = conv_bases(job, clip, strip);
    conv_strip_products(job, scratch, clip, strip, scratch->parts);
    KERNELS(basis_kernels)->forward(&bases, scratch->parts, y);
    if (block->folded)
        norm_apply(&block->folded_norm, y, strip->rows * strip->bands, block->channels, y);
    return y;
}

float *conv_strip_y(const ConvJob *job, const ConvScratch *scratch, int clip, const Strip *strip) {
    return job->block.keeps_y ? strip_memory(job, scratch, clip, strip)
                              : compute_y(job, scratch, clip, strip);
}

Activation conv_piece(const ConvJob *job, const ConvScratch *scratch, int clip, int first, int rows,
                      float *y) {
    const ConvBlock *block = &job->block;
    const OpContext *op = job->op;
    const Layer *layer = op->layer;
    const int bands = block->conv.bands, row_size = block->row_size;

    float *z = block->folded ? y : scratch->z;
    if (block->batch_wide)
        norm_apply(&job->shared.norm, y, rows * bands, block->channels, z);
    for (int row = 0; layer->block.norm == NORM_LAYER && row < rows; row++) {
        norm_set_row(&scratch->norm, layer, y + row * row_size, scratch->moments);
        norm_apply(&scratch->norm, y + row * row_size, bands, block->channels, z + row * row_size);
    }
    if (has_shortcut(layer))
        KERNELS(channel_kernels)
            ->add(at(op->inputs[1], clip) + first * row_size, rows * row_size, z);
    if (block->gated) {
        Gemm gemm = converted_gemm(&block->gate, z, rows, bands, scratch->linear, scratch->pairs);
        gemm.bias = layer_tensor(layer, CONV_GATE_BIAS);
        KERNELS(gemm_kernels)->multiply(&gemm);
    }

    double dropped = layer->mode == MODE_INFER ? 0 : layer->block.dropout;
    return (Activation){rows,
                        bands,
                        block->channels,
                        layer->block.pool_time,
                        layer->block.pool_bands,
                        z,
                        block->gated ? scratch->linear : NULL,
                        dropout_mask(dropped, mask_key(op, clip) + first * row_size),
                        is_approximate(layer)};
}

typedef struct {
    int clip, first, end;
} Rows;

static Rows rows_of_task(const ConvJob *job, int task) {
    int per_clip = tasks_per_clip(&job->block, job->op->frames);
    int first = task % per_clip * task_rows(&job->block);
    return (Rows){task / per_clip, first, MIN(job->op->frames, first + task_rows(&job->block))};
}

static void measure_rows(void *context, int task, int thread) {
    const ConvJob *job = context;
    const ConvBlock *block = &job->block;
    ConvScratch scratch = conv_scratch(job, thread);
    Rows rows = rows_of_task(job, task);
    float *moments = at(job->shared.moments, task);
    memset(moments, 0, 2 * block->channels * sizeof(float));
    for (int first = rows.first; first < rows.end; first += block->strip_rows) {
        Strip strip = convolution_strip(&block->conv, job->op->frames, first);
        const float *y = compute_y(job, &scratch, rows.clip, &strip);
        KERNELS(channel_kernels)
            ->add_moments(y, y, strip.rows * strip.bands, block->channels, moments,
                          moments + block->channels);
    }
}

static void set_batch_norm(const ConvJob *job, int tasks) {
    const int channels = job->block.channels;
    double count = (double)job->op->clips * job->op->frames * job->block.conv.bands;
    for (int c = 0; c < channels; c++) {
        double sum = 0, squares = 0;
        for (int task = 0; task < tasks; task++) {
            sum += at(job->shared.moments, task)[c];
            squares += at(job->shared.moments, task)[channels + c];
        }
        double spread = squares - sum * sum / count;
        norm_set(&job->shared.norm, job->op->layer, c, sum / count, spread / count);
        job->shared.variance[c] = (float)(MAX(spread, 0) / MAX(count - 1, 1));
    }
}

static void finish_rows(void *context, int task, int thread) {
    const ConvJob *job = context;
    const ConvBlock *block = &job->block;
    const Layer *layer = job->op->layer;
    ConvScratch scratch = conv_scratch(job, thread);
    Rows rows = rows_of_task(job, task);
    if (block->stem.weights) {
        stem_forward(&block->stem, at(job->op->inputs[0], rows.clip),
                     input_shape(job->op, 0)->dims[0], rows.first + job->op->held_rows,
                     rows.end + job->op->held_rows, at(job->op->output, rows.clip),
                     scratch.convolution);
        return;
    }
    for (int first = rows.first; first < rows.end; first += block->strip_rows) {
        Strip strip = convolution_strip(&block->conv, job->op->frames, first);
        float *y = block->batch_wide ? conv_strip_y(job, &scratch, rows.clip, &strip)
                                     : compute_y(job, &scratch, rows.clip, &strip);
        for (int row = 0; row < strip.rows; row += block->piece_rows) {
            Activation activation =
                conv_piece(job, &scratch, rows.clip, first + row,
                           MIN(block->piece_rows, strip.rows - row), y + row * block->row_size);
            int out_row = (first + row) / layer->block.pool_time;
            float *out = at(job->op->output, rows.clip) + out_row * frame_size(layer->out);
            if (layer->block.activation == ACTIVATION_NONE)
                apply_unary(layer->stage.activation, activation.x,
                            (size_t)activation.rows * block->row_size, out);
            else
                KERNELS(activation_kernels)->forward(&activation, out);
        }
    }
}

static void block_forward(OpContext *op) {
    ConvJob job = conv_job(op);
    int tasks = op->clips * tasks_per_clip(&job.block, op->frames);
    if (job.block.batch_wide) {
        pool_run(op->pool, tasks, measure_rows, &job);
        set_batch_norm(&job, tasks);
    }
    pool_run(op->pool, tasks, finish_rows, &job);
}

void block_update_statistics(const OpContext *op, Model *model, double momentum) {
    ConvJob job = conv_job(op);
    if (!job.block.batch_wide || op->layer->stage.norm->frozen)
        return;
    const float *batch_mean = allocated(job.shared.norm.mean),
                *batch_variance = allocated(job.shared.variance);
    float *mean = model->values + op->layer->tensors[CONV_MEAN]->offset;
    float *variance = model->values + op->layer->tensors[CONV_VARIANCE]->offset;
    for (int c = 0; c < job.block.channels; c++) {
        mean[c] += (float)(momentum * (batch_mean[c] - mean[c]));
        variance[c] += (float)(momentum * (batch_variance[c] - variance[c]));
    }
}

const LayerOps block_ops = {block_needs, block_pack, block_forward};
