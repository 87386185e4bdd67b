// The outputs are handled as the inputs of one more layer, after the last, which lines them up.
#include "nn/carry.h"

#include <pthread.h>
#include <string.h>

#include "kernel/depthwise.h"
#include "modelfile/causal.h"
#include "nn/layer.h"

// How a layer reads one input. Its output row r takes `size` rows from r * stride - before on.
typedef struct {
    int node, source; // the value, and the layer that gives it
    int size, stride, before;
    size_t row_size; // 0 for a constant, which has no rows
    int max_held;
} Reading;

typedef struct {
    Reading inputs[MAX_INPUTS];
    int input_count;
    Timing timing;
    bool is_direct; // it takes each row as it comes, and carries nothing
} Step;

// An input's rows from `first` up to `end`, counted from the clip's start.
typedef struct {
    float *values;
    int64_t first, end;
} Rows;

typedef struct {
    int64_t turn;  // the chunk that may use this now
    int64_t given; // output rows so far
    Rows held[MAX_INPUTS];
    float *state; // a GRU's
} Carried;

struct Carry {
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    int count;
    Carried *steps;
    int64_t frames; // of input, that have reached the outputs
    float *block;
};

typedef struct {
    float *values;
    int rows; // in this chunk
} Output;

struct ChunkPass {
    const Network *network;
    int reach;
    Step *steps;
    Output *outputs; // per layer
    Shape *shapes;   // per node, for the layer at hand
    float *joined;   // held and new rows, for each of that layer's inputs
    float *shared, *scratch, *block;
};

static Reading reading_of(const Model *model, const Timing *timings, Timing result, int node,
                          int source, Sliding down) {
    Reading in = {node, source, (down.size - 1) * down.dilation + 1, down.stride, down.before,
                  0,    0};
    if (timings[node].step) {
        const Shape *shape = &model->nodes[node].shape;
        in.row_size = shape_span(shape, 1, shape->rank);
        in.max_held =
            (int)((result.reach - timings[node].reach + result.step) / timings[node].step) +
            in.before + 1;
    }
    return in;
}

static Step layer_step(const Layer *layer, const Timing *timings) {
    Step step = {.input_count = layer->input_count, .timing = timings[layer->result]};
    // A block's pooling takes two rows of its convolution, and of its shortcut.
    const int pooled = MAX(layer->block.pool_time, 1);
    for (int i = 0; i < layer->input_count; i++) {
        Sliding down = i == 0 ? layer->node->window[0] : (Sliding){1, 1, 1, 0, 0};
        down.size += pooled - 1;
        down.stride *= pooled;
        step.inputs[i] = reading_of(layer->model, timings, step.timing, layer->input_nodes[i],
                                    layer->inputs[i], down);
    }
    step.is_direct = !step.timing.step || (layer->input_count == 1 && step.inputs[0].size == 1 &&
                                           layer->node->op != OP_GRU);
    return step;
}

// A step per layer, and one for the outputs.
static Step *plan_steps(const Network *network, int reach, Error *err) {
    const Model *model = network->model;
    Timing timings[MAX_NODES];
    if (!model_timings(model, timings, err))
        return NULL;
    Step *steps = allocate(network->layer_count + 1, sizeof *steps, err);
    if (!steps)
        return NULL;
    for (int index = 0; index < network->layer_count; index++)
        steps[index] = layer_step(&network->layers[index], timings);
    Step *last = &steps[network->layer_count];
    last->timing = (Timing){model->stride, reach};
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (network->outputs[output] >= 0)
            last->inputs[last->input_count++] =
                reading_of(model, timings, last->timing, model->outputs[output],
                           network->outputs[output], (Sliding){1, 1, 1, 0, 0});
    return steps;
}

static void lay_out_carry(Carry *carry, const Network *network, const Step *steps, Bump *bump) {
    for (int index = 1; index < carry->count; index++) {
        const Step *step = &steps[index];
        for (int i = 0; !step->is_direct && i < step->input_count; i++)
            carry->steps[index].held[i].values =
                bump_alloc(bump, step->inputs[i].max_held * step->inputs[i].row_size);
        if (index < network->layer_count && network->layers[index].node->op == OP_GRU)
            carry->steps[index].state = bump_alloc(bump, network->layers[index].node->width);
    }
}

Carry *carry_create(const Network *network, int reach, Error *err) {
    Carry *carry = allocate(1, sizeof *carry, err);
    if (!carry)
        return NULL;
    pthread_mutex_init(&carry->lock, NULL);
    pthread_cond_init(&carry->turn_passed, NULL);
    carry->count = network->layer_count + 1;
    Bump sizes = {0};
    Step *steps = plan_steps(network, reach, err);
    if (!steps || !(carry->steps = allocate(carry->count, sizeof(Carried), err)))
        goto failed;
    lay_out_carry(carry, network, steps, &sizes);
    if (!(carry->block = allocate_floats(sizes.used, err)))
        goto failed;
    lay_out_carry(carry, network, steps, BUMP_AT(carry->block));
    free(steps);
    return carry;
failed:
    free(steps);
    carry_free(carry);
    return NULL;
}

void carry_reset(Carry *carry) {
    carry->frames = 0;
    for (Carried *carried = carry->steps; carried < carry->steps + carry->count; carried++) {
        carried->turn = carried->given = 0;
        for (int i = 0; i < MAX_INPUTS; i++)
            carried->held[i].first = carried->held[i].end = 0;
    }
}

void carry_free(Carry *carry) {
    if (!carry)
        return;
    pthread_mutex_destroy(&carry->lock);
    pthread_cond_destroy(&carry->turn_passed);
    free(carry->steps);
    free(carry->block);
    free(carry);
}

static size_t most_rows(const Step *step, int frames) {
    return chunk_rows((int)step->timing.step, (int)step->timing.reach, frames);
}

// The kernels may read a little past an input's end.
static float *alloc_values(Bump *bump, size_t count) {
    return bump_alloc(bump, count + DEPTHWISE_OVERRUN);
}

static void lay_out_pass(ChunkPass *pass, int frames, Bump *bump) {
    const Network *network = pass->network;
    size_t joined = 0, shared = 0, scratch = 0;
    for (int index = 0; index <= network->layer_count; index++) {
        const Step *step = &pass->steps[index];
        size_t size = 0, in_rows = 0;
        for (int i = step->input_count - 1; i >= 0; i--) {
            const Reading *in = &step->inputs[i];
            in_rows = in->row_size ? in->max_held + most_rows(&pass->steps[in->source], frames)
                                   : (size_t)network->model->nodes[in->node].shape.dims[0];
            size += step->is_direct ? 0 : ROUND_UP(in_rows * in->row_size, 16);
        }
        joined = MAX(joined, size);
        if (index == network->layer_count)
            break;
        const Layer *layer = &network->layers[index];
        const Shape *shape = &network->model->nodes[layer->result].shape;
        const size_t rows = step->timing.step ? most_rows(step, frames) : (size_t)shape->dims[0];
        pass->outputs[index].values = alloc_values(bump, rows * shape_span(shape, 1, shape->rank));
        if (layer->ops && layer->ops->needs) {
            const Needs needs = layer->ops->needs(layer, 1, (int)in_rows, 0);
            shared = MAX(shared, needs.shared);
            scratch = MAX(scratch, needs.scratch);
        }
    }
    pass->joined = alloc_values(bump, joined);
    pass->shared = bump_alloc(bump, shared);
    pass->scratch = alloc_values(bump, scratch);
}

ChunkPass *chunk_pass_create(const Network *network, int reach, int frames, Error *err) {
    ChunkPass *pass = allocate(1, sizeof *pass, err);
    if (!pass)
        return NULL;
    *pass = (ChunkPass){network, reach, .steps = plan_steps(network, reach, err)};
    if (!pass->steps || !(pass->outputs = allocate(network->layer_count, sizeof(Output), err)) ||
        !(pass->shapes = allocate(network->model->node_count, sizeof(Shape), err)))
        goto failed;
    Bump sizes = {0};
    lay_out_pass(pass, frames, &sizes);
    if (!(pass->block = allocate_floats(sizes.used, err)))
        goto failed;
    lay_out_pass(pass, frames, BUMP_AT(pass->block));
    return pass;
failed:
    chunk_pass_free(pass);
    return NULL;
}

void chunk_pass_free(ChunkPass *pass) {
    if (!pass)
        return;
    free(pass->steps);
    free(pass->outputs);
    free(pass->shapes);
    free(pass->block);
    free(pass);
}

float *chunk_pass_input(const ChunkPass *pass) {
    return pass->outputs[0].values;
}

static void await_turn(Carry *carry, const Carried *carried, int64_t number) {
    pthread_mutex_lock(&carry->lock);
    while (carried->turn != number)
        pthread_cond_wait(&carry->turn_passed, &carry->lock);
    pthread_mutex_unlock(&carry->lock);
}

static void pass_turn(Carry *carry, Carried *carried) {
    pthread_mutex_lock(&carry->lock);
    carried->turn++;
    pthread_cond_broadcast(&carry->turn_passed);
    pthread_mutex_unlock(&carry->lock);
}

// The rows of a layer's output that `rows` of an input allow. Padding follows a clip's last row.
static int64_t rows_allowed(const Reading *in, int64_t rows, bool is_last) {
    return is_last ? rows / in->stride
                   : MAX(rows + in->before - in->size + in->stride, 0) / in->stride;
}

// Gives each input's held and new rows in one piece, and holds those that later output rows need.
// Returns the end of the output rows that can be made, which is `limit` at most.
static int64_t join_inputs(const ChunkPass *pass, const Step *step, Carried *carried, bool is_last,
                           int64_t limit, Rows *inputs) {
    float *joined = pass->joined;
    int64_t end = limit;
    for (int i = 0; i < step->input_count; i++) {
        const Reading *in = &step->inputs[i];
        const Output *fresh = &pass->outputs[in->source];
        const Rows *held = &carried->held[i];
        inputs[i] = (Rows){fresh->values, held->first, held->end + fresh->rows};
        if (!in->row_size)
            continue;
        end = MIN(end, rows_allowed(in, inputs[i].end, is_last));
        const size_t old_size = (held->end - held->first) * in->row_size;
        const size_t new_size = fresh->rows * in->row_size;
        if (old_size) {
            inputs[i].values = memcpy(joined, held->values, old_size * sizeof(float));
            memcpy(joined + old_size, fresh->values, new_size * sizeof(float));
            joined += ROUND_UP(old_size + new_size, 16);
        }
    }
    for (int i = 0; !is_last && i < step->input_count; i++) {
        const Reading *in = &step->inputs[i];
        Rows *held = &carried->held[i];
        if (!in->row_size)
            continue;
        held->first = MAX(end * in->stride - in->before, 0);
        held->end = inputs[i].end;
        memcpy(held->values, inputs[i].values + (held->first - inputs[i].first) * in->row_size,
               (held->end - held->first) * in->row_size * sizeof(float));
    }
    return end;
}

static void set_rows(const ChunkPass *pass, int node, bool has_rows, int64_t rows) {
    pass->shapes[node] = pass->network->model->nodes[node].shape;
    if (has_rows)
        pass->shapes[node].dims[0] = (int)rows;
}

// Makes the output's rows from `first` on. Where the inputs start after the clip does, the rows
// that were held take the place of the padding.
static void run_layer(const ChunkPass *pass, int index, const Rows *inputs, int64_t first,
                      float *state) {
    const Step *step = &pass->steps[index];
    const int rows = pass->outputs[index].rows;
    Layer layer = pass->network->layers[index];
    OpContext op = {&layer, .shapes = pass->shapes, .clips = 1, .shared = pass->shared};
    op.scratch.first = pass->scratch;
    op.output.first = pass->outputs[index].values;
    op.state = state;
    op.first_row = first;
    for (int i = step->input_count - 1; i >= 0; i--) {
        const Reading *in = &step->inputs[i];
        op.inputs[i].first = inputs[i].values;
        set_rows(pass, in->node, in->row_size,
                 in->size > 1 ? inputs[i].end - inputs[i].first : rows);
        op.frames = in->row_size ? rows * in->stride : pass->shapes[in->node].dims[0];
        op.held_rows = (int)(first * in->stride - inputs[i].first);
    }
    set_rows(pass, layer.result, step->timing.step, rows);

    Node shifted;
    if (op.held_rows && layer.ops != &block_ops) {
        shifted = *layer.node;
        shifted.window[0].before -= op.held_rows;
        if (layer.depthwise.node)
            layer.depthwise.node = &shifted;
        else if (layer.stage.node)
            layer.stage.node = &shifted;
        layer.node = &shifted;
    }
    layer.ops->forward(&op);
}

static void forward_layer(const ChunkPass *pass, Carry *carry, Chunk chunk, int index) {
    const Step *step = &pass->steps[index];
    Carried *carried = &carry->steps[index];
    Output *output = &pass->outputs[index];
    Rows inputs[MAX_INPUTS] = {0};
    if (step->is_direct) {
        output->rows = step->timing.step ? pass->outputs[step->inputs[0].source].rows : 1;
        for (int i = 0; i < step->input_count; i++)
            inputs[i].values = pass->outputs[step->inputs[i].source].values;
        if (output->rows)
            run_layer(pass, index, inputs, 0, NULL);
        return;
    }
    await_turn(carry, carried, chunk.number);
    const int64_t first = carried->given;
    carried->given = join_inputs(pass, step, carried, chunk.is_last, INT64_MAX, inputs);
    output->rows = (int)(carried->given - first);
    if (!carried->state) // else the next chunk needs the result
        pass_turn(carry, carried);
    if (output->rows)
        run_layer(pass, index, inputs, first, carried->state);
    if (carried->state)
        pass_turn(carry, carried);
}

int chunk_pass_forward(ChunkPass *pass, Carry *carry, Chunk chunk, float *const *outputs) {
    const Network *network = pass->network;
    pass->outputs[0].rows = chunk.frames;
    for (int index = 1; index < network->layer_count; index++)
        forward_layer(pass, carry, chunk, index);

    const Step *step = &pass->steps[network->layer_count];
    Carried *carried = &carry->steps[network->layer_count];
    const Reading whole = {.size = pass->reach + 1, .stride = network->model->stride};
    Rows inputs[MAX_INPUTS] = {0};
    await_turn(carry, carried, chunk.number);
    carry->frames += chunk.frames;
    const int64_t first = carried->given;
    carried->given = join_inputs(pass, step, carried, chunk.is_last,
                                 rows_allowed(&whole, carry->frames, chunk.is_last), inputs);
    const int rows = (int)(carried->given - first);
    pass_turn(carry, carried);
    for (int output = 0, i = 0; rows && output < OUTPUT_COUNT; output++) {
        if (network->outputs[output] < 0)
            continue;
        memcpy(outputs[output], allocated(inputs[i].values),
               rows * step->inputs[i].row_size * sizeof(float));
        i++;
    }
    return rows;
}
