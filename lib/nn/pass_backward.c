// Walks a pass's layers backward, and sums the shards' gradients.
#include <string.h>

#include "kernel/channels.h"
#include "nn/block.h"
#include "nn/pass.h"

enum { GRADIENT_BLOCK = 8192 };

float *pass_output_gradient(const Pass *pass, int output, int clip) {
    int index = pass->network->outputs[output];
    return index >= 0 && pass->memory[index].seeded
               ? at(pass->contexts[index].output_gradient, clip)
               : NULL;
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

static void layer_backward(OpContext *op) {
    const LayerOps *ops = op->layer->ops;
    if (ops == &block_ops)
        block_backward(op);
    else if (ops == &gru_ops)
        gru_backward(op);
    else if (ops == &mask_ops)
        mask_backward(op);
    else if (ops == &node_ops)
        node_backward(op);
    else
        dense_backward(op);
}

void pass_backward(Pass *pass, float *gradient) {
    for (int index = pass->layer_count - 1; index > 0; index--)
        if (pass->network->layers[index].mode == MODE_STUDENT)
            layer_backward(&pass->contexts[index]);
    int blocks = (int)CEIL_DIV(pass->network->model->trained_count, GRADIENT_BLOCK);
    pool_run(pass->pool, blocks, collect_block, &(Collection){pass, gradient});
}

void pass_update_statistics(const Pass *pass, Model *model, double momentum) {
    for (int index = 1; index < pass->layer_count; index++)
        if (pass->network->layers[index].ops == &block_ops)
            block_update_statistics(&pass->contexts[index], model, momentum);
}
