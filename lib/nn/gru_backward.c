// Backpropagation through time. The width is a multiple of PANEL here.
#include <string.h>

#include "nn/dense_backward.h"
#include "nn/gru.h"

static void cell_backward(const GruRun *run, int clip, int step) {
    const GruScratch *scratch = &run->scratch;
    const int width = run->width, frame = frame_at(run, step), row = frame * run->clips + clip;
    float *previous = scratch->previous + row * width;
    if (step > 0)
        memcpy(previous, part_of(run, run->op->output, clip, frame_at(run, step - 1)),
               width * sizeof(float));
    else
        memset(previous, 0, width * sizeof(float));
    KERNELS(gru_kernels)
        ->backward(width, saved_gates(run, clip, frame), previous,
                   part_of(run, run->op->output_gradient, clip, frame),
                   scratch->carried + clip * width,
                   at(scratch->from_input, clip) + frame * GATES * width,
                   scratch->from_state + row * GATES * width);
}

static void direction_backward(const GruRun *run, int shard) {
    const OpContext *op = run->op;
    const GruScratch *scratch = &run->scratch;
    const int slot = run->direction * GRU_SLOTS;

    for (int step = op->frames - 1; step >= 0; step--) {
        for (int clip = 0; clip < run->clips; clip++)
            cell_backward(run, clip, step);
        packed_multiply_step(&run->weights.state_transposed,
                             scratch->from_state +
                                 frame_at(run, step) * run->clips * GATES * run->width,
                             run->clips, step, NULL, true, scratch->carried, scratch->converted);
    }
    add_weight_gradients(op, shard, slot + GRU_STATE_WEIGHT, slot + GRU_STATE_BIAS,
                         scratch->previous, scratch->from_state, op->frames * run->clips);
    for (int clip = 0; clip < run->clips; clip++) {
        const float *gradient = at(scratch->from_input, clip);
        add_weight_gradients(op, shard, slot + GRU_INPUT_WEIGHT, slot + GRU_INPUT_BIAS,
                             at(op->inputs[0], run->first + clip), gradient, op->frames);
        set_input_gradient(op, run->first + clip, slot + GRU_INPUT_WEIGHT, gradient, op->frames,
                           op->add_to_inputs[0] || run->direction > 0);
    }
}

static void shard_backward(void *context, int shard, int thread) {
    const OpContext *op = context;
    const int end = shard_start(op, shard + 1);
    for (int direction = 0; direction < gru_directions(op->layer->node); direction++) {
        for (int first = shard_start(op, shard); first < end; first += GRU_GROUP) {
            GruRun run = gru_start(op, first, end, direction, thread);
            direction_backward(&run, shard);
        }
    }
}

void gru_backward(OpContext *op) {
    pool_run(op->pool, op->shards, shard_backward, op);
}
