// Plans a batch's memory and walks the nodes. Node n runs forward at time n, and backward at
// time 2 * node_count - n.
#include <string.h>

#include "kernel/channels.h"
#include "nn/arena.h"
#include "nn/conv.h"
#include "nn/layers.h"

enum { MAX_SHARDS = 16, GRADIENT_BLOCK = 8192 };

typedef struct {
    Buffer output, kept, work, gradient;
    bool seeded; // the gradient starts as zeros, to which the loss may add
} NodeMemory;

struct Pass {
    const Network *network;
    Pool *pool;
    int clips, max_frames, shards, node_count;
    NodeMemory memory[MAX_NODES];
    Step steps[MAX_NODES];
    Each lasting, passing; // per clip: the input and outputs; all else
    Each gradients;
    float *block;
};

static bool runs(const Pass *pass, int index) {
    return index == 0 || pass->network->layers[index].ops;
}

static size_t output_size(const Pass *pass, int index, int frames) {
    const NodeLayout *layout = &pass->network->model->layouts[index];
    return (size_t)(frames / layout->stride) * frame_size(layout);
}

// Notes that `reader` reads `source`, and returns whether its gradient has an earlier writer.
// Readers come last first, as in the backward pass.
static bool plan_read(Pass *pass, int source, int reader) {
    NodeMemory *memory = &pass->memory[source];
    memory->output.death = MAX(memory->output.death, reader);
    bool written = memory->gradient.birth > 0;
    if (!written)
        memory->gradient.birth = 2 * pass->node_count - reader;
    return written;
}

static void plan_lifetimes(Pass *pass) {
    const Model *model = pass->network->model;
    const int count = pass->node_count;
    for (int index = 0; index < count; index++) {
        int last = pass->network->mode == MODE_STUDENT ? 2 * count - index : index;
        pass->memory[index] = (NodeMemory){.output = {.birth = index, .death = last},
                                           .kept = {.birth = index, .death = last},
                                           .work = {.birth = last, .death = last},
                                           .gradient = {.death = last}};
    }
    pass->memory[0].output.death = 2 * count; // the caller may run the same input again
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        if (model->outputs[output] >= 0) {
            pass->memory[model->outputs[output]].output.death = 2 * count;
            pass->memory[model->outputs[output]].gradient.birth = count;
        }
    }
    for (int index = count - 1; index > 0; index--) {
        const Node *node = &model->nodes[index];
        Buffer *gradient = &pass->memory[index].gradient;
        if (!runs(pass, index))
            continue;
        gradient->birth = MAX(gradient->birth, count); // a node that nothing reads gets zeros
        pass->memory[index].seeded = gradient->birth == count;
        if (node->op == OP_CONV && node->shortcut >= 0)
            pass->steps[index].add_to_shortcut = plan_read(pass, node->shortcut, index);
        pass->steps[index].add_to_input = plan_read(pass, node->input, index);
    }
}

static bool lasts(const Pass *pass, const Buffer *buffer) {
    return buffer->death == 2 * pass->node_count;
}

static Each in_arena(const Pass *pass, const Buffer *buffer) {
    Each arena = lasts(pass, buffer) ? pass->lasting : pass->passing;
    return (Each){buffer->size ? arena.first + buffer->offset : NULL, arena.stride};
}

static Each carve_each(Carver *carver, int count, size_t size) {
    size = ROUND_UP(size, 16);
    return (Each){carve(carver, count * size), size};
}

// Sizes everything while the carver has no base, and places it when it has.
static void carve_pass(Pass *pass, const Pass *host, Carver *carver) {
    const int max_frames = pass->max_frames;
    const bool student = pass->network->mode == MODE_STUDENT;
    Buffer *lasting[MAX_NODES], *passing[4 * MAX_NODES];
    int lasting_count = 0, passing_count = 0;
    size_t scratch_size = 0;
    for (int index = 0; index < pass->node_count; index++) {
        const Layer *layer = &pass->network->layers[index];
        NodeMemory *memory = &pass->memory[index];
        Needs needs = {0};
        if (layer->ops && layer->ops->needs)
            needs =
                layer->ops->needs(layer, pass->clips, max_frames / layer->in->stride, pass->shards);
        memory->output.size = runs(pass, index) ? output_size(pass, index, max_frames) : 0;
        memory->gradient.size = student && index > 0 ? memory->output.size : 0;
        memory->kept.size = needs.kept;
        memory->work.size = student ? needs.work : 0;
        if (lasts(pass, &memory->output))
            lasting[lasting_count++] = &memory->output;
        else
            passing[passing_count++] = &memory->output;
        passing[passing_count++] = &memory->gradient;
        passing[passing_count++] = &memory->kept;
        passing[passing_count++] = &memory->work;
        scratch_size = MAX(scratch_size, needs.scratch);
        pass->steps[index].shared = carve(carver, needs.shared);
    }
    Each scratch = carve_each(carver, pool_threads(pass->pool), scratch_size);
    for (int index = 0; index < pass->node_count; index++)
        pass->steps[index].scratch = scratch;
    pass->lasting = carve_each(carver, pass->clips, arena_place(lasting, lasting_count));
    size_t size = arena_place(passing, passing_count);
    pass->passing = host && size <= host->passing.stride ? host->passing
                                                         : carve_each(carver, pass->clips, size);
    pass->gradients = carve_each(carver, pass->shards, pass->network->model->trained_count);
}

static void connect_step(Pass *pass, int index) {
    const Node *node = &pass->network->model->nodes[index];
    Step *step = &pass->steps[index];
    step->layer = &pass->network->layers[index];
    step->pool = pass->pool;
    step->clips = pass->clips;
    step->shards = pass->shards;
    step->gradients = pass->gradients;
    step->output = in_arena(pass, &pass->memory[index].output);
    step->output_gradient = in_arena(pass, &pass->memory[index].gradient);
    step->kept = in_arena(pass, &pass->memory[index].kept);
    step->work = in_arena(pass, &pass->memory[index].work);
    if (index > 0) {
        step->input = pass->steps[node->input].output;
        step->input_gradient = pass->steps[node->input].output_gradient;
    }
    if (node->op == OP_CONV && node->shortcut >= 0) {
        step->shortcut = pass->steps[node->shortcut].output;
        step->shortcut_gradient = pass->steps[node->shortcut].output_gradient;
    }
}

// A shard costs a copy of the gradient, so it gets two clips or more; an even number of shards
// keeps two threads level.
static int shard_count(int clips) {
    return MIN(clips, MIN(MAX_SHARDS, 2 * CEIL_DIV(clips, 4)));
}

static Pass *create(const Network *network, int clips, int max_frames, Pool *pool, const Pass *host,
                    Error *err) {
    Pass *pass = allocate(1, sizeof *pass, err);
    if (!pass)
        return NULL;
    pass->network = network;
    pass->pool = pool;
    pass->clips = clips;
    pass->max_frames = max_frames;
    pass->shards = network->mode == MODE_STUDENT ? shard_count(clips) : 0;
    pass->node_count = network->model->node_count;
    plan_lifetimes(pass);
    Carver sizes = {0};
    carve_pass(pass, host, &sizes);
    if (!(pass->block = allocate_floats(sizes.used, err))) {
        pass_free(pass);
        return NULL;
    }
    carve_pass(pass, host, CARVER_AT(pass->block));
    for (int index = 0; index < pass->node_count; index++)
        connect_step(pass, index);
    memset(pass->gradients.first, 0, pass->shards * pass->gradients.stride * sizeof(float));
    return pass;
}

Pass *pass_create(const Network *network, int clips, int max_frames, Pool *pool, Error *err) {
    return create(network, clips, max_frames, pool, NULL, err);
}

Pass *pass_create_guest(const Network *network, const Pass *host, Error *err) {
    return create(network, host->clips, host->max_frames, host->pool, host, err);
}

void pass_free(Pass *pass) {
    if (pass)
        free(pass->block);
    free(pass);
}

float *pass_input(const Pass *pass, int clip) {
    return at(pass->steps[0].output, clip);
}

void pass_forward(Pass *pass, int frames, Random dropout) {
    for (int index = 1; index < pass->node_count; index++) {
        Step *step = &pass->steps[index];
        step->frames = frames / step->layer->in->stride;
        step->random = random_fork(dropout, (uint64_t)index);
        if (runs(pass, index))
            step->layer->ops->forward(step);
    }
    for (int index = 1; index < pass->node_count; index++)
        if (pass->network->mode == MODE_STUDENT && pass->memory[index].seeded)
            for (int clip = 0; clip < pass->clips; clip++)
                memset(at(pass->steps[index].output_gradient, clip), 0,
                       output_size(pass, index, frames) * sizeof(float));
}

const float *pass_output(const Pass *pass, int output, int clip) {
    int index = pass->network->model->outputs[output];
    return index >= 0 && runs(pass, index) ? at(pass->steps[index].output, clip) : NULL;
}

float *pass_output_gradient(const Pass *pass, int output, int clip) {
    int index = pass->network->model->outputs[output];
    return index >= 0 ? at(pass->steps[index].output_gradient, clip) : NULL;
}

typedef struct {
    const Pass *pass;
    float *total;
} Collection;

// Sums one block of the shards' gradients in order, and clears them for the next step.
static void collect_block(void *context, int block, int thread) {
    (void)thread;
    const Collection *collection = context;
    const Pass *pass = collection->pass;
    size_t first = (size_t)block * GRADIENT_BLOCK;
    size_t count = MIN(GRADIENT_BLOCK, pass->network->model->trained_count - first);
    memset(collection->total + first, 0, count * sizeof(float));
    for (int shard = 0; shard < pass->shards; shard++) {
        float *part = at(pass->gradients, shard) + first;
        KERNELS(channel_kernels)->add(part, count, collection->total + first);
        memset(part, 0, count * sizeof(float));
    }
}

void pass_backward(Pass *pass, float *gradient) {
    for (int index = pass->node_count - 1; index > 0; index--)
        pass->steps[index].layer->ops->backward(&pass->steps[index]);
    int blocks = (int)CEIL_DIV(pass->network->model->trained_count, GRADIENT_BLOCK);
    pool_run(pass->pool, blocks, collect_block, &(Collection){pass, gradient});
}

void pass_update_statistics(const Pass *pass, Model *model, double momentum) {
    for (int index = 1; index < pass->node_count; index++)
        if (pass->steps[index].layer->ops == &conv_ops)
            conv_update_statistics(&pass->steps[index], model, momentum);
}
