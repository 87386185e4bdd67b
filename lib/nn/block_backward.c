// Two rounds over the batch, since batch norm's gradient needs sums over all of it: the first
// takes the output's gradient back to z, the second through the norm and the convolution.
//
// The first block keeps neither y nor z's gradient. It needs only its weights' gradient, which is
// linear in y's, so the first round sums the weights' gradient for each of the three terms of
// norm_backward, and the second merely weighs them.
//
// A task, as a rule one clip, sums in its thread's scratch, and adds that to its shard in turn.
#include <string.h>

#include "base/chains.h"
#include "kernel/channels.h"
#include "nn/block.h"

typedef struct {
    const ConvJob *job;
    ConvScratch scratch;
    int clip;
} Place;

// The tensors in ConvScratch.partial, in order. A block without a gate lacks the last two.
static const int PARTIAL_SLOTS[] = {CONV_BIAS, CONV_NORM_WEIGHT, CONV_NORM_BIAS, CONV_GATE_BIAS,
                                    CONV_GATE_WEIGHT};

static float *gradient_of(const Place *place, int slot) {
    float *gradient = place->scratch.partial;
    for (const int *before = PARTIAL_SLOTS; *before != slot; before++)
        gradient += place->job->op->layer->tensors[*before]->size;
    return gradient;
}

static Place place_of(const ConvJob *job, int clip, int thread) {
    return (Place){job, conv_scratch(job, thread), clip};
}

static void commit_partial(const Place *place, int slot) {
    const OpContext *op = place->job->op;
    KERNELS(channel_kernels)
        ->add(gradient_of(place, slot), op->layer->tensors[slot]->size,
              tensor_gradient(op, place->clip % op->shards, slot));
}

// Sets z's gradient for a piece, and adds to the gate's.
static void activation_backward(const Place *place, int first, int rows, float *y,
                                float *gradient) {
    const ConvBlock *block = &place->job->block;
    const OpContext *op = place->job->op;
    const ConvScratch *scratch = &place->scratch;
    const int pixels = rows * block->conv.bands, channels = block->channels;

    Activation activation = conv_piece(place->job, scratch, place->clip, first, rows, y);
    const float *out_gradient = at(op->output_gradient, place->clip) +
                                first / activation.pool_time * frame_size(op->layer->out);
    KERNELS(activation_kernels)->backward(&activation, out_gradient, gradient, scratch->linear);
    if (block->gated) {
        packed_multiply(&block->gate_transposed, scratch->linear, pixels, NULL, true, gradient,
                        scratch->pairs);
        add_outer_products(scratch->linear, channels, activation.x, channels, pixels,
                           op->layer->dtype == DTYPE_BF16, gradient_of(place, CONV_GATE_WEIGHT),
                           scratch->pairs);
        KERNELS(channel_kernels)
            ->add_moments(scratch->linear, NULL, pixels, channels,
                          gradient_of(place, CONV_GATE_BIAS), NULL);
    }
    if (has_shortcut(op->layer) && op->input_gradients[1].first) {
        float *to = at(op->input_gradients[1], place->clip) + first * block->row_size;
        if (op->add_to_inputs[1])
            KERNELS(channel_kernels)->add(gradient, rows * block->row_size, to);
        else
            memcpy(to, gradient, rows * block->row_size * sizeof(float));
    }
}

static void add_norm_gradients(const Place *place, const Norm *norm, const float *y,
                               const float *gradient, int pixels) {
    int channels = place->job->block.channels;
    float *moments = place->scratch.moments;
    norm_moments(norm, y, gradient, pixels, channels, moments);
    KERNELS(channel_kernels)->add(moments, channels, gradient_of(place, CONV_NORM_BIAS));
    KERNELS(channel_kernels)
        ->add(moments + channels, channels, gradient_of(place, CONV_NORM_WEIGHT));
}

// Layer norm needs no other row, so its gradient goes on to y at once. Only under layer norm does
// the convolution's bias have a gradient: batch norm subtracts it again.
static void layer_norm_backward(const Place *place, const float *y, float *gradient) {
    const Layer *layer = place->job->op->layer;
    const ConvScratch *scratch = &place->scratch;
    const int bands = layer->in.bands, channels = layer->out.channels;
    norm_set_row(&scratch->norm, layer, y, scratch->moments);
    add_norm_gradients(place, &scratch->norm, y, gradient, bands);
    norm_set_backward(&scratch->norm, layer, scratch->moments, bands);
    norm_backward(&scratch->norm, y, bands, channels, gradient);
    KERNELS(channel_kernels)
        ->add_moments(gradient, NULL, bands, channels, gradient_of(place, CONV_BIAS), NULL);
}

static void sum_terms(const Place *place, const Strip *strip, float *y, const float *gradient) {
    const ConvBlock *block = &place->job->block;
    const float *input = at(place->job->op->inputs[0], place->clip);
    float *sums = place->scratch.sums, *scratch = place->scratch.convolution;
    size_t size = convolution_sums_size(&block->conv);
    convolution_sum_strip(&block->conv, input, strip, gradient, sums, scratch);
    if (block->batch_wide) {
        convolution_sum_strip(&block->conv, input, strip, y, sums + size, scratch);
        convolution_sum_strip(&block->conv, input, strip, NULL, sums + 2 * size, scratch);
    }
}

static void strip_to_z(const Place *place, const Strip *strip) {
    const ConvJob *job = place->job;
    const ConvBlock *block = &job->block;
    float *y = conv_strip_y(job, &place->scratch, place->clip, strip);
    float *gradient = block->keeps_y
                          ? at(job->op->work, place->clip) + strip->first * block->row_size
                          : place->scratch.gradient;
    for (int row = 0; row < strip->rows; row += block->piece_rows) {
        int rows = MIN(block->piece_rows, strip->rows - row), from = row * block->row_size;
        activation_backward(place, strip->first + row, rows, y + from, gradient + from);
        if (block->batch_wide)
            add_norm_gradients(place, &job->shared.norm, y + from, gradient + from,
                               rows * strip->bands);
        else
            for (int i = 0; i < rows; i++, from += block->row_size)
                layer_norm_backward(place, y + from, gradient + from);
    }
    if (!block->keeps_y)
        sum_terms(place, strip, y, gradient);
}

static void clip_to_z(void *context, int clip, int thread) {
    const ConvJob *job = context;
    const Place place = place_of(job, clip, thread);
    memset(place.scratch.sums, 0, job->shared.sums.stride * sizeof(float));
    memset(place.scratch.partial, 0, conv_partial_size(&job->block) * sizeof(float));
    for (int first = 0; first < job->op->frames; first += job->block.strip_rows) {
        Strip strip = convolution_strip(&job->block.conv, job->op->frames, first);
        strip_to_z(&place, &strip);
    }
}

static void commit_to_z(void *context, int clip, int thread) {
    const ConvJob *job = context;
    const Place place = place_of(job, clip, thread);
    for (size_t i = 0; i < COUNT_OF(PARTIAL_SLOTS) - (job->block.gated ? 0 : 2); i++)
        commit_partial(&place, PARTIAL_SLOTS[i]);
    const Strided sums = job->shared.sums;
    if (clip < job->op->shards)
        memcpy(at(sums, clip), place.scratch.sums, sums.stride * sizeof(float));
    else
        KERNELS(channel_kernels)
            ->add(place.scratch.sums, sums.stride, at(sums, clip % job->op->shards));
}

static void set_batch_norm_backward(const ConvJob *job) {
    const OpContext *op = job->op;
    const int channels = job->block.channels;
    const ChannelKernels *kernels = KERNELS(channel_kernels);
    float *moments = conv_scratch(job, 0).moments;
    memset(moments, 0, 2 * channels * sizeof(float));
    for (int shard = 0; shard < op->shards; shard++) {
        kernels->add(tensor_gradient(op, shard, CONV_NORM_BIAS), channels, moments);
        kernels->add(tensor_gradient(op, shard, CONV_NORM_WEIGHT), channels, moments + channels);
    }
    norm_set_backward(&job->shared.norm, op->layer, moments,
                      (double)op->clips * op->frames * job->block.conv.bands);
}

static void weigh_terms(void *context, int shard, int thread) {
    (void)thread;
    const ConvJob *job = context;
    const Norm *norm = &job->shared.norm;
    float *sums = at(job->shared.sums, shard); // [3][TAPS][channels]
    size_t size = convolution_sums_size(&job->block.conv);
    for (size_t i = 0; job->block.batch_wide && i < size; i++) {
        size_t c = i % job->block.channels;
        sums[i] = sums[i] * norm->scale[c] + sums[size + i] * norm->y_slope[c] +
                  sums[2 * size + i] * norm->y_offset[c];
    }
    convolution_add_sums(&job->block.conv, sums, tensor_gradient(job->op, shard, CONV_WEIGHT));
}

// From a strip of y's gradient to that of the parts, which it returns, and of their weights. The
// parts are computed again, as they are several times the size of y.
static float *strip_to_parts(const Place *place, const Strip *strip, const float *gradient) {
    const ConvJob *job = place->job;
    const OpContext *op = job->op;
    const ConvScratch *scratch = &place->scratch;
    const Bases bases = conv_bases(job, place->clip, strip);
    if (op->input_gradients[1].first) {
        float *to = at(op->input_gradients[1], place->clip);
        if (strip->first == 0 && !op->add_to_inputs[1])
            memset(to, 0, sizeof(float) * bases.bands * bases.bases);
        conv_strip_products(job, scratch, place->clip, strip, scratch->parts);
        KERNELS(basis_kernels)->to_weights(&bases, gradient, scratch->parts, to);
    }
    float *parts =
        scratch->parts_gradient + (size_t)strip->first * bases.bases * job->block.row_size;
    KERNELS(basis_kernels)->to_parts(&bases, gradient, parts);
    // These biases add up to another one in each band, which batch norm does not subtract.
    KERNELS(channel_kernels)
        ->add_moments(parts, NULL, strip->rows * strip->bands, job->block.conv.outputs,
                      gradient_of(place, CONV_BIAS), NULL);
    return parts;
}

static void clip_to_input(const Place *place) {
    const ConvJob *job = place->job;
    const ConvScratch *scratch = &place->scratch;
    const ConvBlock *block = &job->block;
    const OpContext *op = job->op;
    const int clip = place->clip;
    for (int first = 0; first < op->frames; first += block->strip_rows) {
        Strip strip = convolution_strip(&block->conv, op->frames, first);
        float *part = at(op->work, clip) + first * block->row_size;
        if (block->batch_wide)
            norm_backward(&job->shared.norm, conv_strip_y(job, scratch, clip, &strip),
                          strip.rows * strip.bands, block->channels, part);
        if (op->layer->block.bases)
            part = strip_to_parts(place, &strip, part);
        convolution_sum_strip(&block->conv, at(op->inputs[0], clip), &strip, part, scratch->sums,
                              scratch->convolution);
    }
    const float *gradient = op->layer->block.bases ? scratch->parts_gradient : at(op->work, clip);
    if (!op->input_gradients[0].first)
        return;
    for (int first = 0; first < op->frames; first += convolution_strip_rows(&block->transposed)) {
        Strip strip = convolution_strip(&block->transposed, op->frames, first);
        float *to = at(op->input_gradients[0], clip) + first * frame_size(op->layer->in);
        convolution_forward(&block->transposed, gradient, &strip, NULL, op->add_to_inputs[0], to,
                            scratch->convolution);
    }
}

// Where the sums outweigh a clip's y, clearing and transforming them for each clip would show, so
// a task takes a whole shard.
static int input_tasks(const ConvJob *job) {
    const size_t y_size = (size_t)job->op->frames * job->block.row_size;
    return convolution_sums_size(&job->block.conv) > y_size ? job->op->shards : job->op->clips;
}

static void task_to_input(void *context, int task, int thread) {
    const ConvJob *job = context;
    Place place = place_of(job, task, thread);
    memset(place.scratch.sums, 0, convolution_sums_size(&job->block.conv) * sizeof(float));
    memset(gradient_of(&place, CONV_BIAS), 0, job->block.conv.outputs * sizeof(float));
    for (; place.clip < job->op->clips; place.clip += input_tasks(job))
        clip_to_input(&place);
}

static void commit_to_input(void *context, int clip, int thread) {
    const ConvJob *job = context;
    const Place place = place_of(job, clip, thread);
    commit_partial(&place, CONV_BIAS);
    convolution_add_sums(&job->block.conv, place.scratch.sums,
                         tensor_gradient(job->op, clip % job->op->shards, CONV_WEIGHT));
}

void block_backward(OpContext *op) {
    ConvJob job = conv_job(op);
    run_chains(op->pool, op->clips, op->shards, clip_to_z, commit_to_z, &job);
    if (job.block.batch_wide)
        set_batch_norm_backward(&job);
    if (job.block.keeps_y)
        run_chains(op->pool, input_tasks(&job), op->shards, task_to_input, commit_to_input, &job);
    else
        pool_run(op->pool, op->shards, weigh_terms, &job);
}
