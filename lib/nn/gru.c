// One bidirectional GRU layer. The inputs' products are taken for the whole clip at once; only
// the state's product is taken step by step. That waits for its weights, so a group of clips shares
// each step.
#include <string.h>

#include "kernel/gru_cell.h"
#include "kernel/product.h"
#include "nn/layer.h"
#include "nn/linear.h"

enum { DIRECTIONS = 2, GROUP = 3 };

typedef struct {
    Linear input, state;
    Packed reduced_input; // in place of BLAS at reduced precision; else its values are NULL
    Packed state_forward, state_backward;
} Direction;

typedef struct {
    Each from_input;   // per clip, [frames][GATES * width]: products, or their gradients
    float *from_state; // [frames][clips][GATES * width]: likewise
    float *previous;   // [frames][clips][width]: the state before each frame
    float *carried;    // [clips][width]: the state, or its gradient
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

static GruScratch carve_scratch(const Layer *layer, int clips, size_t frames, Carver *carver) {
    const size_t width = layer->node->width, group = MIN(clips, GROUP);
    GruScratch scratch;
    scratch.carried = carve(carver, group * width);
    scratch.from_input.stride = frames * GATES * width;
    scratch.from_input.first = carve(carver, group * scratch.from_input.stride);
    scratch.from_state = carve(carver, group * frames * GATES * width);
    scratch.previous = carve(carver, group * frames * width);
    scratch.pairs = carve(carver, frames * frame_size(layer->in) + group * GATES * width);
    return scratch;
}

static Needs gru_needs(const Layer *layer, int clips, int frames, int shards) {
    (void)shards;
    Carver packed = {0}, scratch = {0};
    Direction directions[DIRECTIONS];
    carve_directions(layer, &packed, directions);
    carve_scratch(layer, clips, frames, &scratch);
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

// One direction through a group of clips, which the functions below count from 0.
typedef struct {
    const Step *step;
    Direction weights;
    GruScratch scratch;
    int first, clips, direction, width;
} Run;

// Takes a group from clip `first` on, but none from `end` on.
static Run start_run(const Step *step, int first, int end, int direction, int thread) {
    const Layer *layer = step->layer;
    Direction directions[DIRECTIONS];
    carve_directions(layer, CARVER_AT(layer->packed), directions);
    Run run = {
        step,
        directions[direction],
        carve_scratch(layer, step->clips, step->frames, CARVER_AT(at(step->scratch, thread))),
        first,
        MIN(GROUP, end - first),
        direction,
        layer->node->width};
    memset(run.scratch.carried, 0, run.clips * run.width * sizeof(float));
    return run;
}

static int frame_at(const Run *run, int turn) {
    return run->direction ? run->step->frames - 1 - turn : turn;
}

// The direction's half of a frame of the output, or of its gradient.
static float *half_of(const Run *run, Each frames, int clip, int frame) {
    return at(frames, run->first + clip) + (frame * DIRECTIONS + run->direction) * run->width;
}

static float *saved_gates(const Run *run, int clip, int frame) {
    const Each kept = run->step->kept;
    int row = run->direction * run->step->frames + frame;
    return kept.first ? at(kept, run->first + clip) + row * SAVED_GATES * run->width : NULL;
}

static void direction_forward(void *context, int task, int thread) {
    const Step *step = context;
    Run run = start_run(step, task / DIRECTIONS * GROUP, step->clips, task % DIRECTIONS, thread);
    const Direction *weights = &run.weights;
    const GruScratch *scratch = &run.scratch;
    const GruKernels *kernels = KERNELS(gru_kernels);
    const int width = run.width, gates = GATES * width;

    for (int clip = 0; clip < run.clips; clip++) {
        const float *input = at(step->input, run.first + clip);
        if (weights->reduced_input.values)
            packed_multiply(&weights->reduced_input, input, step->frames, weights->input.bias,
                            false, at(scratch->from_input, clip), scratch->pairs);
        else
            linear_forward(&weights->input, input, step->frames, at(scratch->from_input, clip));
    }
    for (int turn = 0; turn < step->frames; turn++) {
        int frame = frame_at(&run, turn);
        packed_multiply_turn(&weights->state_forward, scratch->carried, run.clips, turn,
                             weights->state.bias, false, scratch->from_state, scratch->pairs);
        for (int clip = 0; clip < run.clips; clip++) {
            float *state = scratch->carried + clip * width;
            kernels->forward(width, at(scratch->from_input, clip) + frame * gates,
                             scratch->from_state + clip * gates, state,
                             saved_gates(&run, clip, frame));
            memcpy(half_of(&run, step->output, clip, frame), state, width * sizeof(float));
        }
    }
}

static void cell_backward(const Run *run, int clip, int turn) {
    const GruScratch *scratch = &run->scratch;
    const int width = run->width, frame = frame_at(run, turn), row = frame * run->clips + clip;
    float *previous = scratch->previous + row * width;
    if (turn > 0)
        memcpy(previous, half_of(run, run->step->output, clip, frame_at(run, turn - 1)),
               width * sizeof(float));
    else
        memset(previous, 0, width * sizeof(float));
    KERNELS(gru_kernels)
        ->backward(width, saved_gates(run, clip, frame), previous,
                   half_of(run, run->step->output_gradient, clip, frame),
                   scratch->carried + clip * width,
                   at(scratch->from_input, clip) + frame * GATES * width,
                   scratch->from_state + row * GATES * width);
}

static void direction_backward(const Run *run, int shard) {
    const Step *step = run->step;
    const Direction *weights = &run->weights;
    const GruScratch *scratch = &run->scratch;
    const int slot = run->direction * GRU_SLOTS;

    for (int turn = step->frames - 1; turn >= 0; turn--) {
        for (int clip = 0; clip < run->clips; clip++)
            cell_backward(run, clip, turn);
        packed_multiply_turn(&weights->state_backward,
                             scratch->from_state +
                                 frame_at(run, turn) * run->clips * GATES * run->width,
                             run->clips, turn, NULL, true, scratch->carried, scratch->pairs);
    }
    linear_add_gradients(&weights->state, scratch->previous, step->frames * run->clips,
                         scratch->from_state, tensor_gradient(step, shard, slot + GRU_STATE_WEIGHT),
                         tensor_gradient(step, shard, slot + GRU_STATE_BIAS));
    for (int clip = 0; clip < run->clips; clip++) {
        const float *gradient = at(scratch->from_input, clip);
        linear_add_gradients(&weights->input, at(step->input, run->first + clip), step->frames,
                             gradient, tensor_gradient(step, shard, slot + GRU_INPUT_WEIGHT),
                             tensor_gradient(step, shard, slot + GRU_INPUT_BIAS));
        if (step->input_gradient.first)
            linear_backward(&weights->input, gradient, step->frames,
                            step->add_to_input || run->direction > 0,
                            at(step->input_gradient, run->first + clip));
    }
}

static void shard_backward(void *context, int shard, int thread) {
    const Step *step = context;
    const int end = shard_start(step, shard + 1);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        for (int first = shard_start(step, shard); first < end; first += GROUP) {
            Run run = start_run(step, first, end, direction, thread);
            direction_backward(&run, shard);
        }
    }
}

static void gru_forward(Step *step) {
    pool_run(step->pool, CEIL_DIV(step->clips, GROUP) * DIRECTIONS, direction_forward, step);
}

static void gru_backward(Step *step) {
    pool_run(step->pool, step->shards, shard_backward, step);
}

const LayerOps gru_ops = {gru_needs, gru_pack, gru_forward, gru_backward};
