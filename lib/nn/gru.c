#include "nn/gru.h"

#include <string.h>

#include "kernel/convert.h"

static int padded_width(const Layer *layer) {
    return ROUND_UP(layer->node->width, PANEL);
}

static void lay_out_weights(const Layer *layer, Bump *bump, GruWeights *directions) {
    const int inputs = layer->in.channels, width = padded_width(layer), gates = GATES * width;
    const Dtype dtype = dtype_for(layer, layer->node, width);
    for (GruWeights *d = directions; d < directions + gru_directions(layer->node); d++) {
        d->input = linear_lay_out(inputs, gates, dtype_for(layer, layer->node, inputs), 0, bump);
        d->state = linear_lay_out(width, gates, dtype, 0, bump);
        d->state.given_inputs = layer->node->width;
        d->state_transposed = (Packed){.depth = gates, width, .dtype = dtype};
        if (layer->mode == MODE_STUDENT)
            d->state_transposed.values = bump_alloc(bump, packed_size(gates, width, dtype));
    }
}

static GruScratch lay_out_scratch(const Layer *layer, int clips, size_t frames, Bump *bump) {
    const size_t width = padded_width(layer), group = MIN(clips, GRU_GROUP);
    const size_t kept_frames = layer->mode == MODE_STUDENT ? frames : 1;
    GruScratch scratch;
    scratch.carried = bump_alloc(bump, group * width);
    scratch.from_input.stride = frames * GATES * width;
    scratch.from_input.first = bump_alloc(bump, group * scratch.from_input.stride);
    scratch.from_state = bump_alloc(bump, group * kept_frames * GATES * width);
    scratch.previous = bump_alloc(bump, group * kept_frames * width);
    scratch.converted = bump_alloc(bump, frames * layer->in.channels + group * GATES * width);
    return scratch;
}

// In training, scratch for packing the transposed weights follows the packed ones.
static Needs gru_needs(const Layer *layer, int clips, int frames, int shards) {
    (void)shards;
    Bump packed = {0}, scratch = {0};
    GruWeights directions[2];
    lay_out_weights(layer, &packed, directions);
    bump_alloc(&packed, layer->mode == MODE_STUDENT ? GATES * padded_width(layer) * PANEL : 0);
    lay_out_scratch(layer, clips, frames, &scratch);
    size_t saved = (size_t)frames * SAVED_GATES * layer->out.channels;
    return (Needs){.packed = packed.used,
                   .scratch = scratch.used,
                   .kept = layer->mode == MODE_STUDENT ? saved : 0};
}

typedef struct {
    const Layer *layer;
    int weight_slot, bias_slot;
} GateRows;

static Column gate_column(const void *context, int output) {
    const GateRows *rows = context;
    const Layer *layer = rows->layer;
    const int width = layer->node->width, unit = output % padded_width(layer);
    if (unit >= width)
        return (Column){0};
    const size_t row = output / padded_width(layer) * width + unit;
    const float *weights =
        layer_tensor(layer, rows->weight_slot) + row * layer->tensors[rows->weight_slot]->shape[1];
    return (Column){weights, 1, layer_tensor(layer, rows->bias_slot)[row]};
}

static void gru_pack(const Layer *layer) {
    GruWeights directions[2];
    Bump *bump = BUMP_AT(layer->packed);
    lay_out_weights(layer, bump, directions);
    for (int d = 0, slot = 0; d < gru_directions(layer->node); d++, slot += GRU_SLOTS) {
        linear_pack(&directions[d].input, 1, gate_column,
                    &(GateRows){layer, slot + GRU_INPUT_WEIGHT, slot + GRU_INPUT_BIAS});
        linear_pack(&directions[d].state, 1, gate_column,
                    &(GateRows){layer, slot + GRU_STATE_WEIGHT, slot + GRU_STATE_BIAS});
        if (directions[d].state_transposed.values)
            packed_fill(&directions[d].state_transposed,
                        layer_tensor(layer, slot + GRU_STATE_WEIGHT), layer->node->width, 1,
                        bump->base + bump->used);
    }
}

GruRun gru_start(const OpContext *op, int first, int end, int direction, int thread) {
    const Layer *layer = op->layer;
    GruWeights directions[2] = {0};
    lay_out_weights(layer, BUMP_AT(layer->packed), directions);
    GruRun run = {op,
                  directions[direction],
                  lay_out_scratch(layer, op->clips, op->frames, BUMP_AT(at(op->scratch, thread))),
                  first,
                  MIN(GRU_GROUP, end - first),
                  direction,
                  padded_width(layer)};
    memset(run.scratch.carried, 0, run.clips * run.width * sizeof(float));
    return run;
}

// The state's product is too short to set up anew at each step. Odd steps read the weights from
// their end, where the step before has just left them in the L1 cache.
typedef struct {
    Gemm by_parity[2];
    Quantisation as;
} StateProduct;

static StateProduct state_product(const GruRun *run) {
    const Packed *packed = &run->weights.state.packed;
    const GruScratch *scratch = &run->scratch;
    const Quantisation as = quantisation_for(packed, 1); // the state lies within -1 .. 1
    Gemm gemm =
        packed_gemm(packed, packed->dtype == DTYPE_FP32 ? scratch->carried : scratch->converted,
                    run->clips, scratch->from_state);
    gemm.bias = run->weights.state.bias;
    gemm.a_scale = as.scale;
    StateProduct product = {{gemm, gemm}, as};
    gemm_reverse(&product.by_parity[1]);
    return product;
}

static void multiply_state(const GruRun *run, const StateProduct *product, int64_t step) {
    const GruScratch *scratch = &run->scratch;
    const size_t count = (size_t)run->clips * run->width;
    if (product->as.dtype == DTYPE_BF16)
        KERNELS(convert_kernels)->pair_columns(scratch->carried, count, scratch->converted);
    else if (product->as.dtype != DTYPE_FP32)
        KERNELS(convert_kernels)
            ->quantise(scratch->carried, 1, count, product->as, scratch->converted, 0);
    KERNELS(gemm_kernels)->multiply(&product->by_parity[step % 2]);
}

static void direction_forward(void *context, int task, int thread) {
    const OpContext *op = context;
    const int directions = gru_directions(op->layer->node);
    GruRun run = gru_start(op, task / directions * GRU_GROUP, op->clips, task % directions, thread);
    const GruWeights *weights = &run.weights;
    const GruScratch *scratch = &run.scratch;
    const GruKernels *kernels = KERNELS(gru_kernels);
    const int width = run.width, gates = GATES * width;

    // Each frame has an integer scale of its own.
    for (int clip = 0; clip < run.clips; clip++) {
        Gemm gemm = linear_gemm(&weights->input, at(op->inputs[0], run.first + clip), op->frames, 1,
                                at(scratch->from_input, clip), scratch->converted);
        KERNELS(gemm_kernels)->multiply(&gemm);
    }
    if (op->state && op->first_row)
        memcpy(scratch->carried, op->state, width * sizeof(float));
    const StateProduct product = state_product(&run);
    for (int step = 0; step < op->frames; step++) {
        int frame = frame_at(&run, step);
        multiply_state(&run, &product, op->first_row + step);
        for (int clip = 0; clip < run.clips; clip++) {
            float *state = scratch->carried + clip * width;
            kernels->forward(width, at(scratch->from_input, clip) + frame * gates,
                             scratch->from_state + clip * gates, state,
                             saved_gates(&run, clip, frame));
            memcpy(part_of(&run, op->output, clip, frame), state,
                   op->layer->node->width * sizeof(float));
        }
    }
    if (op->state)
        memcpy(op->state, scratch->carried, width * sizeof(float));
}

static void gru_forward(OpContext *op) {
    pool_run(op->pool, CEIL_DIV(op->clips, GRU_GROUP) * gru_directions(op->layer->node),
             direction_forward, op);
}

const LayerOps gru_ops = {gru_needs, gru_pack, gru_forward};
