// Plans a batch's memory and walks the layers forward. Layer n runs forward at time n, and backward
// at time 2 * layer_count - n.
#include "nn/pass.h"

#include <string.h>

#include "base/chains.h"
#include "kernel/depthwise.h"

enum { ALLOCATIONS = 4 };

static bool has_gradient(const Pass *pass, int index) {
    return pass->network->layers[index].mode == MODE_STUDENT;
}

// Notes that `reader` reads `source`, and returns whether its gradient has an earlier writer.
// Readers come last first, as in the backward pass.
static bool plan_read(Pass *pass, int source, int reader) {
    Buffer *output = &pass->memory[source].output.buffer;
    Buffer *gradient = &pass->memory[source].gradient.buffer;
    const int backward = 2 * pass->layer_count - reader;
    output->death = MAX(output->death, has_gradient(pass, reader) ? backward : reader);
    bool written = gradient->birth > 0;
    if (!written)
        gradient->birth = backward;
    return written;
}

static void plan_lifetimes(Pass *pass) {
    const Network *network = pass->network;
    const int count = pass->layer_count;
    for (int index = 0; index < count; index++) {
        int last = has_gradient(pass, index) ? 2 * count - index : index;
        pass->memory[index] = (LayerMemory){.output.buffer = {.birth = index, .death = last},
                                            .kept.buffer = {.birth = index, .death = last},
                                            .work.buffer = {.birth = last, .death = last},
                                            .gradient.buffer = {.death = last}};
    }
    pass->memory[0].output.buffer.death = 2 * count; // the caller may run the same input again
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        if (network->outputs[output] >= 0) {
            LayerMemory *memory = &pass->memory[network->outputs[output]];
            memory->output.buffer.death = 2 * count;
            memory->gradient.buffer.birth = count;
            memory->seeded = has_gradient(pass, network->outputs[output]);
        }
    }
    for (int index = count - 1; index > 0; index--) {
        const Layer *layer = &network->layers[index];
        for (int i = layer->input_count - 1; i >= 0; i--)
            pass->contexts[index].add_to_inputs[i % 2] = plan_read(pass, layer->inputs[i], index);
    }
}

// While a layer's values outweigh its weights, the cache is best used by taking each clip as far as
// it goes. From the first layer that is mostly weights, the clips go together and share them.
static void plan_batching(Pass *pass) {
    const Network *network = pass->network;
    int index = 1;
    for (; network->mode == MODE_INFER && pass->clips > 1 && index < pass->layer_count; index++) {
        const Layer *layer = &network->layers[index];
        const Node *node = layer->stage.node ? layer->stage.node : layer->node;
        if (node->tensors[SLOT_WEIGHT].size > 4 * shape_size(&node->shape) && node->width > 128)
            break;
    }
    pass->first_batched = index;
}

// Whether the clips take turns in the layer's output, which no batched layer reads.
static bool is_transient(const Pass *pass, int index) {
    return index > 0 && pass->memory[index].output.buffer.death < pass->first_batched;
}

static void plan_overlaps(Pass *pass) {
    const Model *model = pass->network->model;
    pass->memory[0].overlap = (Overlap){model->patch_step, 0, model->window};
    for (int index = 1; index < pass->first_batched; index++) {
        const Layer *layer = &pass->network->layers[index];
        if (layer->ops == &conv_ops && layer->node->op == OP_CONV && layer->input_count == 1 &&
            layer->input_nodes[0] == pass->network->layers[layer->inputs[0]].result &&
            is_transient(pass, index))
            pass->memory[index].overlap =
                overlap_after(pass->memory[layer->inputs[0]].overlap, &layer->node->window[0]);
    }
}

// What one clip leaves for the next, or for the batched layers, outlives all the turns.
static void plan_turns(Pass *pass) {
    for (int index = 1; index < pass->first_batched; index++) {
        Buffer *output = &pass->memory[index].output.buffer;
        const bool is_shared = pass->memory[index].overlap.shift;
        if (is_shared || !is_transient(pass, index))
            output->birth = 0;
        if (is_shared)
            output->death = pass->first_batched - 1;
    }
}

static bool lasts(const Pass *pass, const Allocation *allocation) {
    return allocation->buffer.death == 2 * pass->layer_count;
}

static Needs needs_of(const Pass *pass, int index) {
    const Layer *layer = &pass->network->layers[index];
    if (!layer->ops || !layer->ops->needs)
        return (Needs){0};
    const int frames = layer->model->nodes[layer->input_nodes[0]].shape.dims[0];
    return layer->ops->needs(layer, pass->clips, frames, pass->shards);
}

// Sizes and places the allocations of the lasting arena, or of the passing one.
static size_t place_allocations(Pass *pass, bool lasting, Buffer **buffers) {
    int count = 0;
    for (int index = 0; index < pass->layer_count; index++) {
        const Layer *layer = &pass->network->layers[index];
        const Needs needs = needs_of(pass, index);
        const size_t output = shape_size(&layer->model->nodes[layer->result].shape);
        const bool learns = has_gradient(pass, index);
        LayerMemory *memory = &pass->memory[index];
        Allocation *all[] = {&memory->output, &memory->gradient, &memory->kept, &memory->work};
        const size_t sizes[] = {output, learns ? output : 0, needs.kept, learns ? needs.work : 0};
        for (int i = 0; i < ALLOCATIONS; i++) {
            all[i]->size = all[i]->stride = sizes[i];
            if (all[i] == &memory->output && is_transient(pass, index))
                all[i]->stride = (size_t)memory->overlap.shift * frame_size(layer->out);
            all[i]->buffer.size = sizes[i] + (pass->clips - 1) * all[i]->stride;
            if (sizes[i] && lasts(pass, all[i]) == lasting)
                buffers[count++] = &all[i]->buffer;
        }
    }
    return arena_place(buffers, count);
}

static Strided in_arena(const Pass *pass, const Allocation *allocation) {
    float *arena = lasts(pass, allocation) ? pass->lasting : pass->passing;
    return (Strided){allocation->size ? arena + allocation->buffer.offset : NULL,
                     allocation->stride};
}

static Strided alloc_strided(Bump *bump, int count, size_t size) {
    size = ROUND_UP(size, 16);
    return (Strided){bump_alloc(bump, count * size), size};
}

// Sizes everything while the allocator has no base, and places it when it has.
static void lay_out_pass(Pass *pass, const Pass *host, size_t lasting_size, Bump *bump) {
    size_t scratch_size = 0;
    for (int index = 0; index < pass->layer_count; index++) {
        const Needs needs = needs_of(pass, index);
        scratch_size = MAX(scratch_size, needs.scratch);
        pass->contexts[index].shared = bump_alloc(bump, needs.shared);
    }
    const Strided scratch = alloc_strided(bump, pool_threads(pass->pool), scratch_size);
    for (int index = 0; index < pass->layer_count; index++)
        pass->contexts[index].scratch = scratch;
    pass->lasting = bump_alloc(bump, lasting_size + DEPTHWISE_OVERRUN);
    pass->passing = host && pass->passing_size <= host->passing_size
                        ? host->passing
                        : bump_alloc(bump, pass->passing_size + DEPTHWISE_OVERRUN);
    pass->gradients = alloc_strided(bump, pass->shards, pass->network->model->trained_count);
}

static void connect_context(Pass *pass, int index) {
    OpContext *op = &pass->contexts[index];
    op->layer = &pass->network->layers[index];
    op->pool = pass->pool;
    op->shapes = pass->shapes;
    op->shards = pass->shards;
    op->gradients = pass->gradients;
    op->output = in_arena(pass, &pass->memory[index].output);
    op->output_gradient = in_arena(pass, &pass->memory[index].gradient);
    op->kept = in_arena(pass, &pass->memory[index].kept);
    op->work = in_arena(pass, &pass->memory[index].work);
    for (int i = 0; i < op->layer->input_count; i++) {
        op->inputs[i] = pass->contexts[op->layer->inputs[i]].output;
        op->input_gradients[i % 2] = pass->contexts[op->layer->inputs[i]].output_gradient;
    }
}

// A shard costs a copy of the gradient, so it gets two clips or more, and in a large batch a GRU's
// group of three. An even number of shards keeps two threads level.
static int shard_count(int clips) {
    const int pairs = MAX(MIN(CEIL_DIV(clips, 4), 8), CEIL_DIV(clips, 6));
    return MIN(clips, MIN(MAX_CHAINS, 2 * pairs));
}

static bool build(Pass *pass, const Pass *host, bool overlapping, Error *err) {
    const int count = pass->layer_count;
    if (!(pass->memory = allocate(count, sizeof(LayerMemory), err)) ||
        !(pass->contexts = allocate(count, sizeof(OpContext), err)) ||
        !(pass->shapes = allocate(pass->network->model->node_count, sizeof(Shape), err)))
        return false;
    plan_lifetimes(pass);
    plan_batching(pass);
    if (overlapping)
        plan_overlaps(pass);
    plan_turns(pass);
    Buffer **buffers = allocate(ALLOCATIONS * count, sizeof(Buffer *), err);
    if (!buffers)
        return false;
    const size_t lasting_size = place_allocations(pass, true, buffers);
    pass->passing_size = place_allocations(pass, false, buffers);
    free(buffers);

    Bump sizes = {0};
    lay_out_pass(pass, host, lasting_size, &sizes);
    if (!(pass->block = allocate_floats(sizes.used, err)))
        return false;
    lay_out_pass(pass, host, lasting_size, BUMP_AT(pass->block));
    for (int index = 0; index < count; index++)
        connect_context(pass, index);
    memset(pass->gradients.first, 0, pass->shards * pass->gradients.stride * sizeof(float));
    return true;
}

static Pass *create(const Network *network, int clips, Pool *pool, const Pass *host,
                    bool overlapping, Error *err) {
    Pass *pass = allocate(1, sizeof *pass, err);
    if (!pass)
        return NULL;
    *pass = (Pass){network, pool, clips, .layer_count = network->layer_count};
    pass->shards = network->mode == MODE_STUDENT ? shard_count(clips) : 0;
    if (build(pass, host, overlapping, err))
        return pass;
    pass_free(pass);
    return NULL;
}

Pass *pass_create(const Network *network, int clips, Pool *pool, Error *err) {
    return create(network, clips, pool, NULL, false, err);
}

Pass *pass_create_for_patches(const Network *network, int patches, Pool *pool, Error *err) {
    return create(network, patches, pool, NULL, network->model->scaling.kind == SCALING_FIXED, err);
}

Pass *pass_create_guest(const Network *network, const Pass *host, Error *err) {
    return create(network, host->clips, host->pool, host, false, err);
}

void pass_free(Pass *pass) {
    if (!pass)
        return;
    free(pass->block);
    free(pass->shapes);
    free(pass->contexts);
    free(pass->memory);
    free(pass);
}

float *pass_input(const Pass *pass, int clip) {
    return at(pass->contexts[0].output, clip);
}

// A fused shortcut is added value by value, so it must not need repeating.
static bool shortcuts_fit(const Pass *pass) {
    for (int index = 1; index < pass->layer_count; index++) {
        const Layer *layer = &pass->network->layers[index];
        if (has_shortcut(layer) &&
            !shape_equal(&pass->shapes[layer->stage.node - layer->model->nodes],
                         &pass->shapes[layer->input_nodes[1]]))
            return false;
    }
    return true;
}

int pass_fit(Pass *pass, int frames) {
    const Model *model = pass->network->model;
    if (frames == pass->frames)
        return frames;
    while (!model_shapes(model, frames, pass->shapes) || !shortcuts_fit(pass))
        frames++; // a whole window always fits
    return pass->frames = frames;
}

static void forward_one_clip(const Pass *pass, int index, int clip) {
    OpContext op = pass->contexts[index];
    const Overlap overlap = clip > 0 ? pass->memory[index].overlap : (Overlap){0};
    op.clips = 1;
    op.known_first = overlap.first;
    op.known_end = overlap.end - overlap.shift;
    op.output.first = at(op.output, clip);
    for (int i = 0; i < op.layer->input_count; i++)
        op.inputs[i].first = at(op.inputs[i], clip);
    op.layer->ops->forward(&op);
}

void pass_forward_some(Pass *pass, int clips, int frames, Random dropout) {
    pass_fit(pass, frames);
    for (int index = 1; index < pass->layer_count; index++) {
        OpContext *op = &pass->contexts[index];
        op->clips = clips;
        op->frames = op->layer->input_nodes[0] < 0 ? 0 : input_shape(op, 0)->dims[0];
        op->random = random_fork(dropout, (uint64_t)index);
    }
    for (int clip = 0; clip < clips; clip++)
        for (int index = 1; index < pass->first_batched; index++)
            forward_one_clip(pass, index, clip);
    for (int index = pass->first_batched; index < pass->layer_count; index++)
        pass->contexts[index].layer->ops->forward(&pass->contexts[index]);
    for (int index = 1; index < pass->layer_count; index++) {
        const Strided gradient = pass->contexts[index].output_gradient;
        if (pass->memory[index].seeded)
            memset(gradient.first, 0, clips * gradient.stride * sizeof(float));
    }
}

void pass_forward(Pass *pass, int frames, Random dropout) {
    pass_forward_some(pass, pass->clips, frames, dropout);
}

const float *pass_output(const Pass *pass, int output, int clip) {
    int index = pass->network->outputs[output];
    return index >= 0 ? at(pass->contexts[index].output, clip) : NULL;
}

int pass_output_rows(const Pass *pass, int output) {
    const Model *model = pass->network->model;
    return (int)(shape_size(&pass->shapes[model->outputs[output]]) /
                 model_output_width(model, output));
}
