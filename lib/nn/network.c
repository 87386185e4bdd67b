#include "nn/network.h"

#include <math.h>
#include <string.h>

#include "nn/layer.h"

// The fan-in that bounds a tensor's random values, or 0 for the norm's, which are constants.
static int fan_in(const Layer *layer, int slot) {
    const Node *node = layer->node;
    if (node->op == OP_GRU)
        return node->width;
    if (slot >= CONV_GATE_WEIGHT)
        return layer->out.channels;
    return slot <= CONV_BIAS ? (int)(node->tensors[SLOT_WEIGHT].size / node->width) : 0;
}

static void initialise_layer(Model *model, const Layer *layer, int index, Random random) {
    for (int slot = 0; layer->mode != MODE_INFER && slot < MAX_SLOTS; slot++) {
        const Tensor *tensor = layer->tensors[slot];
        if (!tensor)
            continue;
        Random draws = random_fork(random, (uint64_t)index * MAX_SLOTS + slot);
        int inputs = fan_in(layer, slot);
        float *values = model->values + tensor->offset;
        for (size_t i = 0; i < tensor->size; i++)
            values[i] = inputs ? (float)(random_uniform(&draws, -1, 1) / sqrt(inputs))
                               : (float)(slot == CONV_NORM_WEIGHT || slot == CONV_VARIANCE);
    }
}

bool network_initialise(Model *model, Random random, Error *err) {
    Network network = {.model = model, .mode = MODE_STUDENT};
    bool ok = fuse_layers(&network, ~0u, err);
    for (int index = 0; ok && index < network.layer_count; index++)
        initialise_layer(model, &network.layers[index], index, random);
    free(network.layers);
    return ok;
}

static void lay_out_packed(Network *network, Bump *bump) {
    for (Layer *layer = network->layers; layer < network->layers + network->layer_count; layer++)
        if (layer->ops && layer->ops->needs)
            layer->packed = bump_alloc(bump, layer->ops->needs(layer, 1, 1, 1).packed);
}

// Training packs its weights anew at every step, and its gradients span too wide a range for int16.
static Dtype fast_dtype(Mode mode) {
    const Dtype dtype = mode == MODE_INFER ? DTYPE_INT16 : DTYPE_BF16;
    return dtype_supported(dtype) ? dtype : DTYPE_FP32;
}

// Only blocks and GRUs can give each row an integer scale of its own.
static bool can_be_fast(const Layer *layer) {
    return !layer->streams || layer->ops == &block_ops || layer->ops == &gru_ops;
}

typedef struct {
    const Network *network;
    bool all; // else only the layers that learn
} Packing;

static void pack_layer(void *context, int index, int thread) {
    (void)thread;
    const Packing *packing = context;
    const Network *network = packing->network;
    const Layer *layer = &network->layers[network->layer_count - 1 - index]; // the largest first
    if (layer->ops && layer->ops->pack && (packing->all || layer->mode == network->mode))
        layer->ops->pack(layer);
}

static bool build(Network *network, unsigned outputs, int precision, Pool *pool, Error *err) {
    if (!fuse_layers(network, outputs, err))
        return false;
    for (Layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        const bool fast = precision == PRECISION_FAST && can_be_fast(layer);
        layer->dtype = fast ? fast_dtype(layer->mode) : DTYPE_FP32;
        // Bytes are too coarse for gradients.
        layer->has_int8 = fast && layer->mode == MODE_INFER && dtype_supported(DTYPE_INT8);
    }
    Bump sizes = {0};
    lay_out_packed(network, &sizes);
    network->packed =
        (network->mode == MODE_STREAM ? allocate_floats_tightly : allocate_floats)(sizes.used, err);
    if (!network->packed)
        return false;
    lay_out_packed(network, BUMP_AT(network->packed));
    pool_run(pool, network->layer_count, pack_layer, &(Packing){network, true});
    return true;
}

Network *network_create_for(const Model *model, unsigned outputs, Mode mode, int precision,
                            Pool *pool, Error *err) {
    Network *network = allocate(1, sizeof *network, err);
    if (!network)
        return NULL;
    *network = (Network){.model = model, .mode = mode};
    if (build(network, outputs, precision, pool, err))
        return network;
    network_free(network);
    return NULL;
}

Network *network_create(const Model *model, Mode mode, int precision, Pool *pool, Error *err) {
    unsigned outputs = 0;
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        const int node = model->outputs[output];
        if (node >= 0 && (mode == MODE_STUDENT || !model->nodes[node].training_only))
            outputs |= 1u << output;
    }
    return network_create_for(model, outputs, mode, precision, pool, err);
}

void network_repack(Network *network, Pool *pool) {
    pool_run(pool, network->layer_count, pack_layer, &(Packing){network, false});
}

static bool is_kept(const bool *runs_alone, const Model *model, const TensorCursor *at) {
    return runs_alone[at->node] || at->tensor->rank == 1 || !model->nodes[at->node].width;
}

// Only the matrices are packed. Layers read all else from the model as they run.
void network_drop_weights(const Network *network, Model *model) {
    bool runs_alone[MAX_NODES] = {0};
    for (const Layer *layer = network->layers; layer < network->layers + network->layer_count;
         layer++)
        runs_alone[layer->node - model->nodes] = layer->ops == &node_ops;
    size_t count = 0;
    for (TensorCursor at = {0}; model_next_tensor(model, &at);)
        count += is_kept(runs_alone, model, &at) ? at.tensor->size : 0;
    Error ignored; // the old values serve as well
    float *values = allocate_floats(count, &ignored);
    if (!values)
        return;
    count = 0;
    for (TensorCursor at = {0}; model_next_tensor(model, &at);) {
        Tensor *tensor = &model->nodes[at.node].tensors[at.slot];
        tensor->offset = count;
        if (is_kept(runs_alone, model, &at)) {
            memcpy(values + count, at.values, tensor->size * sizeof(float));
            count += tensor->size;
        }
    }
    model_free_values(model);
    model->values = values;
    model->trained_count = model->value_count = 0;
}

void network_free(Network *network) {
    if (!network)
        return;
    free(network->packed);
    free(network->layers);
    free(network);
}
