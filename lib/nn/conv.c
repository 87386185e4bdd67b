#include "nn/conv.h"

#include <string.h>

#include "kernel/channels.h"

enum {
    PIECE_FLOATS = 3072, // z and the gate's linear part of a piece share the L1 cache
    TASK_ROWS = 32,      // or the next multiple of a strip
};

static ConvBlock carve_block(const Layer *layer, Carver *carver) {
    const Node *node = layer->node;
    const int bands = layer->in->bands, inputs = layer->in->channels, channels = node->width;
    const bool student = layer->mode == MODE_STUDENT;
    ConvBlock block = {
        .conv = {bands, inputs, channels, layer->cell, NULL},
        .transposed = {bands, channels, inputs, layer->cell, NULL},
        .gate = {NULL, channels, channels, cell_for(layer, channels)},
        .gate_transposed = {NULL, channels, channels, cell_for(layer, channels)},
        .channels = channels,
        .row_size = bands * channels,
        .gated = node->activation == ACTIVATION_GLU,
        .folded = node->norm == NORM_BATCH && layer->mode == MODE_INFER,
        .batch_wide = node->norm == NORM_BATCH && layer->mode != MODE_INFER,
    };
    // From one channel, y is large and cheaper to compute than to fetch.
    block.keeps_y = inputs > 1 && (block.batch_wide || student);
    block.strip_rows = convolution_strip_rows(&block.conv);
    block.piece_rows = ROUND_UP(CEIL_DIV(PIECE_FLOATS, block.row_size), node->pool_time);

    size_t gate_size = block.gated ? packed_size(channels, channels, cell_for(layer, channels)) : 0;
    block.conv.packed = carve(carver, convolution_packed_size(&block.conv));
    block.bias = carve(carver, channels);
    block.folded_norm = norm_carve(carver, channels);
    block.gate.values = carve(carver, gate_size);
    if (inputs == 1 && block.folded && block.gated && node->shortcut < 0 && node->pool_time == 2 &&
        node->pool_bands == 2) {
        block.stem = (Stem){bands, channels, layer->cell == CELL_PAIR, NULL};
        block.stem.weights = carve(carver, stem_weight_count(&block.stem));
    }
    if (student)
        block.gate_transposed.values = carve(carver, gate_size);
    if (student && inputs > 1)
        block.transposed.packed = carve(carver, convolution_packed_size(&block.transposed));
    return block;
}

static int task_rows(const ConvBlock *block) {
    return ROUND_UP(TASK_ROWS, block->strip_rows);
}

static int tasks_per_clip(const ConvBlock *block, int frames) {
    return CEIL_DIV(frames, task_rows(block));
}

static ConvShared carve_shared(const ConvBlock *block, int clips, int frames, int shards,
                               Carver *carver) {
    ConvShared shared = {.moments.stride = 2 * block->channels};
    shared.norm = norm_carve(carver, block->channels);
    shared.variance = carve(carver, block->channels);
    shared.sums.stride = block->keeps_y ? 0 : 3 * convolution_sums_size(&block->conv);
    shared.sums.first = carve(carver, shards * shared.sums.stride);
    shared.moments.first =
        carve(carver, clips * tasks_per_clip(block, frames) * shared.moments.stride);
    return shared;
}

static ConvScratch carve_scratch(const Layer *layer, const ConvBlock *block, Carver *carver) {
    size_t piece_size = (size_t)(block->piece_rows + 1) * block->row_size;
    size_t convolution_size = convolution_scratch_size(&block->conv);
    if (layer->mode == MODE_STUDENT && block->keeps_y)
        convolution_size = MAX(convolution_size, convolution_scratch_size(&block->transposed));
    ConvScratch scratch;
    scratch.y = carve(carver, (size_t)block->strip_rows * block->row_size);
    scratch.z = carve(carver, piece_size);
    scratch.linear = carve(carver, piece_size);
    scratch.pairs = carve(carver, piece_size);
    scratch.norm = norm_carve(carver, block->channels);
    scratch.moments = carve(carver, 2 * block->channels);
    scratch.convolution = carve(carver, convolution_size);
    bool student = layer->mode == MODE_STUDENT;
    scratch.gradient = carve(carver, student ? (size_t)block->strip_rows * block->row_size : 0);
    scratch.sums = carve(carver, student ? convolution_sums_size(&block->conv) : 0);
    return scratch;
}

static Needs conv_needs(const Layer *layer, int clips, int frames, int shards) {
    Carver packed = {0}, shared = {0}, scratch = {0};
    ConvBlock block = carve_block(layer, &packed);
    carve_shared(&block, clips, frames, shards, &shared);
    carve_scratch(layer, &block, &scratch);
    size_t y_size = block.keeps_y ? (size_t)frames * block.row_size : 0;
    return (Needs){packed.used, shared.used, scratch.used, .kept = y_size, .work = y_size};
}

ConvJob conv_job(const Step *step) {
    ConvJob job = {.step = step};
    job.block = carve_block(step->layer, CARVER_AT(step->layer->packed));
    job.shared =
        carve_shared(&job.block, step->clips, step->frames, step->shards, CARVER_AT(step->shared));
    return job;
}

ConvScratch conv_scratch(const ConvJob *job, int thread) {
    return carve_scratch(job->step->layer, &job->block, CARVER_AT(at(job->step->scratch, thread)));
}

static void conv_pack(const Layer *layer) {
    ConvBlock block = carve_block(layer, CARVER_AT(layer->packed));
    const float *weights = layer_tensor(layer, CONV_WEIGHT);
    memcpy(block.bias, layer_tensor(layer, CONV_BIAS), block.channels * sizeof(float));
    if (block.folded) {
        for (int c = 0; c < block.channels; c++)
            norm_set(&block.folded_norm, layer, c, layer_tensor(layer, CONV_MEAN)[c],
                     layer_tensor(layer, CONV_VARIANCE)[c]);
        norm_apply(&block.folded_norm, block.bias, 1, block.channels, block.bias);
    }
    if (block.stem.weights) {
        stem_pack(&block.stem, weights, block.folded_norm.scale, block.bias,
                  layer_tensor(layer, CONV_GATE_WEIGHT), layer_tensor(layer, CONV_GATE_BIAS));
        return;
    }
    convolution_pack(&block.conv, weights, block.folded ? block.folded_norm.scale : NULL);
    if (block.transposed.packed)
        convolution_pack_transposed(&block.transposed, weights);
    if (block.gated)
        packed_fill(&block.gate, layer_tensor(layer, CONV_GATE_WEIGHT), 1, block.channels);
    if (block.gated && block.gate_transposed.values)
        packed_fill(&block.gate_transposed, layer_tensor(layer, CONV_GATE_WEIGHT), block.channels,
                    1);
}

static float *strip_memory(const ConvJob *job, const ConvScratch *scratch, int clip,
                           const Strip *strip) {
    return job->block.keeps_y ? at(job->step->kept, clip) + strip->first * job->block.row_size
                              : scratch->y;
}

static float *compute_y(const ConvJob *job, const ConvScratch *scratch, int clip,
                        const Strip *strip) {
    float *y = strip_memory(job, scratch, clip, strip);
    convolution_forward(&job->block.conv, at(job->step->input, clip), strip, job->block.bias, false,
                        y, scratch->convolution);
    return y;
}

float *conv_strip_y(const ConvJob *job, const ConvScratch *scratch, int clip, const Strip *strip) {
    return job->block.keeps_y ? strip_memory(job, scratch, clip, strip)
                              : compute_y(job, scratch, clip, strip);
}

Activation conv_piece(const ConvJob *job, const ConvScratch *scratch, int clip, int first, int rows,
                      float *y) {
    const ConvBlock *block = &job->block;
    const Step *step = job->step;
    const Layer *layer = step->layer;
    const int bands = block->conv.bands, row_size = block->row_size;

    float *z = block->folded ? y : scratch->z;
    if (block->batch_wide)
        norm_apply(&job->shared.norm, y, rows * bands, block->channels, z);
    for (int row = 0; layer->node->norm == NORM_LAYER && row < rows; row++) {
        norm_set_row(&scratch->norm, layer, y + row * row_size, scratch->moments);
        norm_apply(&scratch->norm, y + row * row_size, bands, block->channels, z + row * row_size);
    }
    if (step->shortcut.first)
        KERNELS(channel_kernels)
            ->add(at(step->shortcut, clip) + first * row_size, rows * row_size, z);
    if (block->gated)
        packed_multiply(&block->gate, z, rows * bands, layer_tensor(layer, CONV_GATE_BIAS), false,
                        scratch->linear, scratch->pairs);

    double dropped = layer->mode == MODE_INFER ? 0 : layer->node->dropout;
    return (Activation){rows,
                        bands,
                        block->channels,
                        layer->node->pool_time,
                        layer->node->pool_bands,
                        z,
                        block->gated ? scratch->linear : NULL,
                        dropout_mask(dropped, mask_key(step, clip) + first * row_size),
                        layer->cell == CELL_PAIR};
}

typedef struct {
    int clip, first, end;
} Rows;

static Rows rows_of_task(const ConvJob *job, int task) {
    int per_clip = tasks_per_clip(&job->block, job->step->frames);
    int first = task % per_clip * task_rows(&job->block);
    return (Rows){task / per_clip, first, MIN(job->step->frames, first + task_rows(&job->block))};
}

static void measure_rows(void *context, int task, int thread) {
    const ConvJob *job = context;
    const ConvBlock *block = &job->block;
    ConvScratch scratch = conv_scratch(job, thread);
    Rows rows = rows_of_task(job, task);
    float *moments = at(job->shared.moments, task);
    memset(moments, 0, 2 * block->channels * sizeof(float));
    for (int first = rows.first; first < rows.end; first += block->strip_rows) {
        Strip strip = convolution_strip(&block->conv, job->step->frames, first);
        const float *y = compute_y(job, &scratch, rows.clip, &strip);
        KERNELS(channel_kernels)
            ->add_moments(y, y, strip.rows * strip.bands, block->channels, moments,
                          moments + block->channels);
    }
}

static void set_batch_norm(const ConvJob *job, int tasks) {
    const int channels = job->block.channels;
    double count = (double)job->step->clips * job->step->frames * job->block.conv.bands;
    for (int c = 0; c < channels; c++) {
        double sum = 0, squares = 0;
        for (int task = 0; task < tasks; task++) {
            sum += at(job->shared.moments, task)[c];
            squares += at(job->shared.moments, task)[channels + c];
        }
        double spread = squares - sum * sum / count;
        norm_set(&job->shared.norm, job->step->layer, c, sum / count, spread / count);
        job->shared.variance[c] = (float)(MAX(spread, 0) / MAX(count - 1, 1));
    }
}

static void finish_rows(void *context, int task, int thread) {
    const ConvJob *job = context;
    const ConvBlock *block = &job->block;
    const Layer *layer = job->step->layer;
    ConvScratch scratch = conv_scratch(job, thread);
    Rows rows = rows_of_task(job, task);
    if (block->stem.weights) {
        stem_forward(&block->stem, at(job->step->input, rows.clip), job->step->frames, rows.first,
                     rows.end, at(job->step->output, rows.clip), scratch.convolution);
        return;
    }
    for (int first = rows.first; first < rows.end; first += block->strip_rows) {
        Strip strip = convolution_strip(&block->conv, job->step->frames, first);
        float *y = block->batch_wide ? conv_strip_y(job, &scratch, rows.clip, &strip)
                                     : compute_y(job, &scratch, rows.clip, &strip);
        for (int row = 0; row < strip.rows; row += block->piece_rows) {
            Activation activation =
                conv_piece(job, &scratch, rows.clip, first + row,
                           MIN(block->piece_rows, strip.rows - row), y + row * block->row_size);
            int out_row = (first + row) / layer->node->pool_time;
            float *out = at(job->step->output, rows.clip) + out_row * frame_size(layer->out);
            KERNELS(activation_kernels)->forward(&activation, out);
        }
    }
}

static void conv_forward(Step *step) {
    ConvJob job = conv_job(step);
    int tasks = step->clips * tasks_per_clip(&job.block, step->frames);
    if (job.block.batch_wide) {
        pool_run(step->pool, tasks, measure_rows, &job);
        set_batch_norm(&job, tasks);
    }
    pool_run(step->pool, tasks, finish_rows, &job);
}

void conv_update_statistics(const Step *step, Model *model, double momentum) {
    ConvJob job = conv_job(step);
    const float *batch_mean = allocated(job.shared.norm.mean),
                *batch_variance = allocated(job.shared.variance);
    float *mean = model_tensor(model, step->layer->index, CONV_MEAN);
    float *variance = model_tensor(model, step->layer->index, CONV_VARIANCE);
    for (int c = 0; job.block.batch_wide && c < job.block.channels; c++) {
        mean[c] += (float)(momentum * (batch_mean[c] - mean[c]));
        variance[c] += (float)(momentum * (batch_variance[c] - variance[c]));
    }
}

const LayerOps conv_ops = {conv_needs, conv_pack, conv_forward, conv_backward};
