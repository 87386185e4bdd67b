#include "nn/network.h"

#include <math.h>

#include "kernel/product.h"
#include "nn/layers.h"

static const LayerOps *const OPS[] = {
    [OP_CONV] = &conv_ops,
    [OP_GRU] = &gru_ops,
    [OP_DENSE] = &dense_ops,
    [OP_DROPOUT] = &mask_ops,
    [OP_REVERSE_GRADIENT] = &mask_ops,
};

// The fan-in that bounds a tensor's random values, or 0 for the norm's, which are constants.
static int fan_in(const Model *model, int index, int slot) {
    const Node *node = &model->nodes[index];
    const NodeLayout *in = &model->layouts[node->input];
    if (node->op == OP_DENSE)
        return frame_size(in);
    if (node->op == OP_GRU || slot >= CONV_GATE_WEIGHT)
        return node->width;
    return slot <= CONV_BIAS ? 9 * in->channels : 0;
}

void network_initialise(Model *model, Random random) {
    for (int index = 1; index < model->node_count; index++) {
        for (int slot = 0; slot < MAX_SLOTS; slot++) {
            const Tensor *tensor = &model->layouts[index].tensors[slot];
            if (!tensor->name)
                continue;
            Random draws = random_fork(random, (uint64_t)index * MAX_SLOTS + slot);
            int inputs = fan_in(model, index, slot);
            float *values = model_tensor(model, index, slot);
            for (size_t i = 0; i < tensor->size; i++)
                values[i] = inputs ? (float)(random_uniform(&draws, -1, 1) / sqrt(inputs))
                                   : (float)(slot == CONV_NORM_WEIGHT || slot == CONV_VARIANCE);
        }
    }
}

static void carve_packed(Network *network, Carver *carver) {
    for (int index = 0; index < network->model->node_count; index++) {
        Layer *layer = &network->layers[index];
        if (layer->ops && layer->ops->needs)
            layer->packed = carve(carver, layer->ops->needs(layer, 1, 1, 1).packed);
    }
}

// Training has no use for words: it packs its weights anew at every step.
static Cell fast_cell(Mode mode) {
    if (cell_supported(CELL_PAIR))
        return CELL_PAIR;
    return mode == MODE_INFER && cell_supported(CELL_WORDS) ? CELL_WORDS : CELL_FLOAT;
}

Network *network_create(const Model *model, Mode mode, int precision, Pool *pool, Error *err) {
    Network *network = allocate(1, sizeof *network, err);
    if (!network)
        return NULL;
    network->model = model;
    network->mode = mode;
    for (int index = 0; index < model->node_count; index++) {
        const Node *node = &model->nodes[index];
        network->layers[index] = (Layer){
            .ops = node->training_only && mode != MODE_STUDENT ? NULL : OPS[node->op],
            .model = model,
            .index = index,
            .node = node,
            .in = &model->layouts[index ? node->input : 0],
            .out = &model->layouts[index],
            .mode = mode,
            .cell = precision == PRECISION_FAST ? fast_cell(mode) : CELL_FLOAT,
        };
    }
    Carver sizes = {0};
    carve_packed(network, &sizes);
    if (!(network->packed = allocate_floats(sizes.used, err))) {
        network_free(network);
        return NULL;
    }
    carve_packed(network, CARVER_AT(network->packed));
    network_repack(network, pool);
    return network;
}

static void pack_layer(void *context, int index, int thread) {
    (void)thread;
    const Layer *layer = &((const Network *)context)->layers[index];
    if (layer->ops && layer->ops->pack)
        layer->ops->pack(layer);
}

void network_repack(Network *network, Pool *pool) {
    pool_run(pool, network->model->node_count, pack_layer, network);
}

void network_free(Network *network) {
    if (network)
        free(network->packed);
    free(network);
}
