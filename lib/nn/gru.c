// One bidirectional GRU layer. The inputs' products are taken for the whole clip at once; only
// the state's product is taken step by step.
#include <string.h>

#include "kernel/gru_cell.h"
#include "kernel/product.h"
#include "nn/layer.h"
#include "nn/linear.h"

enum { DIRECTIONS = 2 };

typedef struct {
    Linear input, state;
    Packed reduced_input; // in place of BLAS at reduced precision; else its values are NULL
    Packed state_forward, state_backward;
} Direction;

typedef struct {
    float *from_input, *from_state; // [frames][GATES * width]: products, or their gradients
    float *previous;                // [frames][width]: the state before each frame
    float *carried;                 // [width]
    float *pairs;
} GruScratch;

static void carve_directions(const Layer *layer, Carver *carver, Direction *directions) {
    const int inputs = frame_size(layer->in), width = layer->node->width, gates = GATES * width;
    const Cell input_cell = cell_for(layer, inputs), cell = cell_for(layer, width);
    for (int d = 0; d < DIRECTIONS; d++) {
        int slot = d * GRU_SLOTS;
        Direction *direction = &directions[d];
        *direction = (Direction){
            .input = {inputs, gates, layer_tensor(layer, slot + GRU_INPUT_WEIGHT),
                      layer_tensor(layer, slot + GRU_INPUT_BIAS)},
            .state = {width, gates, layer_tensor(layer, slot + GRU_STATE_WEIGHT),
                      layer_tensor(layer, slot + GRU_STATE_BIAS)},
            .reduced_input = {NULL, inputs, gates, input_cell},
            .state_forward = {NULL, width, gates, cell},
            .state_backward = {NULL, gates, width, cell},
        };
        direction->state_forward.values = carve(carver, packed_size(width, gates, cell));
        if (input_cell != CELL_FLOAT && inputs % PANEL == 0)
            direction->reduced_input.values = carve(carver, packed_size(inputs, gates, input_cell));
        if (layer->mode == MODE_STUDENT)
            direction->state_backward.values = carve(carver, packed_size(gates, width, cell));
    }
}

static GruScratch carve_scratch(const Layer *layer, size_t frames, Carver *carver) {
    const size_t width = layer->node->width;
    GruScratch scratch;
    scratch.carried = carve(carver, width);
    scratch.from_input = carve(carver, frames * GATES * width);
    scratch.from_state = carve(carver, frames * GATES * width);
    scratch.previous = carve(carver, frames * width);
    scratch.pairs = carve(carver, frames * frame_size(layer->in) + GATES * width);
    return scratch;
}

static Needs gru_needs(const Layer *layer, int clips, int frames, int shards) {
    (void)clips, (void)shards;
    Carver packed = {0}, scratch = {0};
    Direction directions[DIRECTIONS];
    carve_directions(layer, &packed, directions);
    carve_scratch(layer, frames, &scratch);
    size_t saved = (size_t)DIRECTIONS * frames * SAVED_GATES * layer->node->width;
    return (Needs){.packed = packed.used,
                   .scratch = scratch.used,
                   .kept = layer->mode == MODE_STUDENT ? saved : 0};
}

static void gru_pack(const Layer *layer) {
    Direction directions[DIRECTIONS];
    carve_directions(layer, CARVER_AT(layer->packed), directions);
    for (const Direction *d = directions; d < directions + DIRECTIONS; d++) {
        packed_fill(&d->state_forward, d->state.weight, 1, d->state.inputs);
        if (d->reduced_input.values)
            packed_fill(&d->reduced_input, d->input.weight, 1, d->input.inputs);
        if (d->state_backward.values)
            packed_fill(&d->state_backward, d->state.weight, d->state.inputs, 1);
    }
}

// One direction through one clip.
typedef struct {
    const Step *step;
    Direction weights;
    GruScratch scratch;
    int clip, direction, width;
} Run;

static Run start_run(const Step *step, int clip, int direction, int thread) {
    const Layer *layer = step->layer;
    Direction directions[DIRECTIONS];
    carve_directions(layer, CARVER_AT(layer->packed), directions);
    Run run = {step,
               directions[direction],
               carve_scratch(layer, step->frames, CARVER_AT(at(step->scratch, thread))),
               clip,
               direction,
               layer->node->width};
    memset(run.scratch.carried, 0, run.width * sizeof(float));
    return run;
}

static int frame_at(const Run *run, int turn) {
    return run->direction ? run->step->frames - 1 - turn : turn;
}

// The direction's half of a frame of the output, or of its gradient.
static float *half_of(const Run *run, Each frames, int frame) {
    return at(frames, run->clip) + (frame * DIRECTIONS + run->direction) * run->width;
}

static float *saved_gates(const Run *run, int frame) {
    int row = run->direction * run->step->frames + frame;
    return run->step->kept.first ? at(run->step->kept, run->clip) + row * SAVED_GATES * run->width
                                 : NULL;
}

static void direction_forward(void *context, int task, int thread) {
    const Step *step = context;
    Run run = start_run(step, task / DIRECTIONS, task % DIRECTIONS, thread);
    const Direction *weights = &run.weights;
    const GruScratch *scratch = &run.scratch;
    const GruKernels *kernels = KERNELS(gru_kernels);

    if (weights->reduced_input.values)
        packed_multiply(&weights->reduced_input, at(step->input, run.clip), step->frames,
                        weights->input.bias, false, scratch->from_input, scratch->pairs);
    else
        linear_forward(&weights->input, at(step->input, run.clip), step->frames,
                       scratch->from_input);

    const float *previous = scratch->carried; // zeros
    for (int turn = 0; turn < step->frames; turn++) {
        int frame = frame_at(&run, turn);
        float *state = half_of(&run, step->output, frame);
        packed_multiply_row(&weights->state_forward, previous, turn, weights->state.bias, false,
                            scratch->from_state, scratch->pairs);
        kernels->forward(run.width, scratch->from_input + frame * GATES * run.width,
                         scratch->from_state, previous, state, saved_gates(&run, frame));
        previous = state;
    }
}

static void direction_backward(const Run *run, int shard) {
    const Step *step = run->step;
    const Direction *weights = &run->weights;
    const GruScratch *scratch = &run->scratch;
    const int width = run->width, slot = run->direction * GRU_SLOTS;

    for (int turn = step->frames - 1; turn >= 0; turn--) {
        int frame = frame_at(run, turn), row = frame * GATES * width;
        float *previous = scratch->previous + frame * width;
        if (turn > 0)
            memcpy(previous, half_of(run, step->output, frame_at(run, turn - 1)),
                   width * sizeof(float));
        else
            memset(previous, 0, width * sizeof(float));
        KERNELS(gru_kernels)
            ->backward(width, saved_gates(run, frame), previous,
                       half_of(run, step->output_gradient, frame), scratch->carried,
                       scratch->from_input + row, scratch->from_state + row);
        packed_multiply_row(&weights->state_backward, scratch->from_state + row, turn, NULL, true,
                            scratch->carried, scratch->pairs);
    }
    linear_add_gradients(&weights->state, scratch->previous, step->frames, scratch->from_state,
                         tensor_gradient(step, shard, slot + GRU_STATE_WEIGHT),
                         tensor_gradient(step, shard, slot + GRU_STATE_BIAS));
    linear_add_gradients(&weights->input, at(step->input, run->clip), step->frames,
                         scratch->from_input, tensor_gradient(step, shard, slot + GRU_INPUT_WEIGHT),
                         tensor_gradient(step, shard, slot + GRU_INPUT_BIAS));
    if (step->input_gradient.first)
        linear_backward(&weights->input, scratch->from_input, step->frames,
                        step->add_to_input || run->direction > 0,
                        at(step->input_gradient, run->clip));
}

static void shard_backward(void *context, int shard, int thread) {
    const Step *step = context;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        for (int clip = shard_start(step, shard); clip < shard_start(step, shard + 1); clip++) {
            Run run = start_run(step, clip, direction, thread);
            direction_backward(&run, shard);
        }
    }
}

static void gru_forward(Step *step) {
    pool_run(step->pool, step->clips * DIRECTIONS, direction_forward, step);
}

static void gru_backward(Step *step) {
    pool_run(step->pool, step->shards, shard_backward, step);
}

const LayerOps gru_ops = {gru_needs, gru_pack, gru_forward, gru_backward};
