// Groups a model's primitive nodes into layers. A layer absorbs a node only if nothing else reads
// the value between them, and runs in the place of its last node.
#include <string.h>

#include "nn/layer.h"

enum { MAX_GATHERED = 1 << 20 }; // the inputs of one output pixel, for a convolution as a product

typedef struct {
    const Model *model;
    bool needed[MAX_NODES], taken[MAX_NODES];
    bool learns[MAX_NODES]; // training changes it, or a node before it
    int reader_count[MAX_NODES], readers[MAX_NODES][2];
    int layer_of[MAX_NODES];
} Fusion;

static bool is_unary(const Node *node) {
    return OPS[node->op].scalar && node->input_count == 1;
}

static bool is_mask(const Node *node) {
    return node->op == OP_DROPOUT || node->op == OP_REVERSE_GRADIENT;
}

static void count_readers(Fusion *f, const Network *network, unsigned wanted) {
    const Model *model = f->model;
    model_find_needed(model, wanted, f->needed);
    for (int index = 0; index < model->node_count; index++) {
        const Node *node = &model->nodes[index];
        f->learns[index] = (network->mode == MODE_TEACHER || network->mode == MODE_STUDENT) &&
                           !node->frozen && (node->tensors[0].name || node->op == OP_DROPOUT);
        for (int i = 0; f->needed[index] && i < node->input_count; i++) {
            const int source = node->inputs[i];
            f->learns[index] |= f->learns[source];
            f->readers[source][f->reader_count[source]++ % 2] = index;
        }
    }
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (wanted >> output & 1 && model->outputs[output] >= 0)
            f->reader_count[model->outputs[output]] += 3; // more than any pattern allows
}

// The one node that reads node `index`, if no layer has it yet; else NULL.
static const Node *only_reader(const Fusion *f, int index) {
    const int reader = f->readers[index][0];
    return f->reader_count[index] == 1 && !f->taken[reader] ? &f->model->nodes[reader] : NULL;
}

static const Node *absorb(const Fusion *f, Layer *layer, const Node *node) {
    layer->result = (int)(node - f->model->nodes);
    return node;
}

static const Node *absorb_op(const Fusion *f, Layer *layer, int op) {
    const Node *next = only_reader(f, layer->result);
    return next && next->op == op ? absorb(f, layer, next) : NULL;
}

static const Node *absorb_unary(const Fusion *f, Layer *layer) {
    const Node *next = only_reader(f, layer->result);
    return next && is_unary(next) ? absorb(f, layer, next) : NULL;
}

// The addition of another value of the same shape, at every length of the input.
static void absorb_shortcut(const Fusion *f, Layer *layer) {
    const Node *own = &f->model->nodes[layer->result], *sum = only_reader(f, layer->result);
    if (!sum || sum->op != OP_ADD)
        return;
    const int other = sum->inputs[sum->inputs[0] == layer->result];
    const Node *shortcut = &f->model->nodes[other];
    if (shape_equal(&shortcut->shape, &own->shape) && shortcut->varying == own->varying) {
        layer->input_nodes[layer->input_count++] = other;
        absorb(f, layer, sum);
    }
}

// (W x + b) sigmoid(x); returns the dense node.
static const Node *absorb_gate(const Fusion *f, Layer *layer) {
    const Node *nodes = f->model->nodes;
    if (f->reader_count[layer->result] != 2)
        return NULL;
    const int *readers = f->readers[layer->result];
    const bool swapped = nodes[readers[0]].op == OP_SIGMOID;
    const int linear = readers[swapped], sigmoid = readers[!swapped];
    const Node *product = only_reader(f, linear);
    if (nodes[linear].op != OP_DENSE ||
        nodes[linear].width != shape_channels(&nodes[layer->result].shape) ||
        nodes[sigmoid].op != OP_SIGMOID || !product || product != only_reader(f, sigmoid) ||
        product->op != OP_MULTIPLY)
        return NULL;
    absorb(f, layer, product);
    return &nodes[linear];
}

static bool slides_as(const Sliding *sliding, int size, int stride, int padding) {
    const Sliding wanted = {size, stride, 1, padding, padding};
    return memcmp(sliding, &wanted, sizeof wanted) == 0;
}

static void absorb_pool(const Fusion *f, Layer *layer) {
    const Node *pool = only_reader(f, layer->result);
    if (!pool || pool->op != OP_AVERAGE_POOL)
        return;
    for (const Sliding *sliding = pool->window; sliding < pool->window + 2; sliding++)
        if (!slides_as(sliding, 1, 1, 0) && !slides_as(sliding, 2, 2, 0))
            return;
    layer->block.pool_time = pool->window[0].size;
    layer->block.pool_bands = pool->window[1].size;
    absorb(f, layer, pool);
}

static void take_tensors(Layer *layer, int slot, const Node *node) {
    for (const Tensor *tensor = node->tensors; slot < MAX_SLOTS && tensor->name; tensor++)
        layer->tensors[slot++] = tensor;
}

// A 3x3 convolution that keeps the image's size, with channels that fill the vectors. It may lack
// the taps on the next row, and in an image of one row those on the row before too.
static bool starts_block(const Node *node, const Node *input) {
    const int inputs = shape_channels(&input->shape);
    const Sliding causal = {.size = 2, .stride = 1, .dilation = 1, .before = 1};
    const bool is_one_row = inputs > 1 && input->shape.dims[0] == 1;
    const bool fits_time = slides_as(node->window, 3, 1, 1) ||
                           !memcmp(node->window, &causal, sizeof causal) ||
                           (is_one_row && slides_as(node->window, 1, 1, 0));
    return node->op == OP_CONV && node->groups == 1 && fits_time &&
           slides_as(&node->window[1], 3, 1, 1) && (inputs == 1 || inputs % PANEL == 0) &&
           node->width % PANEL == 0 && input->varying <= 1;
}

// A frequency-dynamic convolution's sum: weights [1][bands][1][bases] times the convolution as
// [rows][bands][bases][channels], made an image again.
static void absorb_bases(const Fusion *f, Layer *layer) {
    const Node *nodes = f->model->nodes, *conv = layer->node;
    const Node *parts = only_reader(f, layer->result);
    const Node *sum =
        parts && parts->op == OP_RESHAPE ? only_reader(f, (int)(parts - nodes)) : NULL;
    const Node *image = sum && sum->op == OP_MATMUL ? only_reader(f, (int)(sum - nodes)) : NULL;
    if (!image || image->op != OP_RESHAPE || shape_channels(&nodes[conv->inputs[0]].shape) == 1)
        return;
    const Node *weights = &nodes[sum->inputs[0]];
    const int rows = conv->shape.dims[0], bands = conv->shape.dims[1];
    const int channels = shape_channels(&image->shape), bases = conv->width / channels;
    if (channels % PANEL || weights->varying || parts->varying > 1 || image->varying > 1 ||
        !shape_equal(&weights->shape, &(Shape){4, {1, bands, 1, bases}}) ||
        !shape_equal(&parts->shape, &(Shape){4, {rows, bands, bases, channels}}) ||
        !shape_equal(&image->shape, &(Shape){3, {rows, bands, channels}}))
        return;
    layer->block.bases = bases;
    layer->input_nodes[layer->input_count++] = sum->inputs[0];
    absorb(f, layer, image);
}

static void fuse_block(const Fusion *f, Layer *layer) {
    Block *block = &layer->block;
    Stage *stage = &layer->stage;
    layer->ops = &block_ops;
    *block = (Block){BLOCK_CONV, .norm = NORM_NONE, .pool_time = 1, .pool_bands = 1};
    stage->node = layer->node;
    absorb_bases(f, layer);
    const Node *next = only_reader(f, layer->result);
    if (next && (next->op == OP_BATCH_NORM || (next->op == OP_LAYER_NORM && next->axis == 1))) {
        stage->norm = absorb(f, layer, next);
        block->norm = next->op == OP_BATCH_NORM ? NORM_BATCH : NORM_LAYER;
        take_tensors(layer, CONV_NORM_WEIGHT, next);
    }
    if (!block->bases)
        absorb_shortcut(f, layer);
    const Node *gate = layer->gate = absorb_gate(f, layer);
    if (gate)
        take_tensors(layer, CONV_GATE_WEIGHT, gate);
    else
        stage->activation = absorb_unary(f, layer);
    if (!gate && (!stage->activation || stage->activation->op != OP_RELU))
        return;
    block->activation = gate ? ACTIVATION_GLU : ACTIVATION_RELU;
    const Node *dropout = absorb_op(f, layer, OP_DROPOUT);
    block->dropout = dropout ? dropout->share : 0;
    absorb_pool(f, layer);
}

static Stage fuse_stage(const Fusion *f, Layer *layer, const Node *node) {
    Stage stage = {.node = absorb(f, layer, node)};
    stage.norm = absorb_op(f, layer, OP_BATCH_NORM);
    stage.activation = absorb_unary(f, layer);
    return stage;
}

static bool is_pointwise(const Node *node) {
    return node->op == OP_CONV && node->groups == 1 && slides_as(&node->window[0], 1, 1, 0) &&
           slides_as(&node->window[1], 1, 1, 0);
}

static void fuse_conv(const Fusion *f, Layer *layer, const Node *input) {
    const Node *node = layer->node;
    const int inputs = shape_channels(&input->shape);
    layer->ops = &conv_ops;
    if (f->learns[layer->result]) { // only a dense node and a ReLU have a backward pass
        layer->stage = (Stage){node, .activation = absorb_op(f, layer, OP_RELU)};
        return;
    }
    if (node->op == OP_CONV && node->groups == inputs && (inputs == 1 || inputs == node->width)) {
        layer->depthwise = fuse_stage(f, layer, node);
        node = only_reader(f, layer->result);
        if (!node || !is_pointwise(node) || f->learns[node - f->model->nodes])
            return;
    }
    layer->stage = fuse_stage(f, layer, node);
    absorb_shortcut(f, layer);
}

static Row row_of(const Shape *shape) {
    const int channels = shape->rank > 1 ? shape_channels(shape) : 1;
    return (Row){(int)shape_span(shape, 1, shape->rank) / channels, channels};
}

static Layer fuse_from(const Fusion *f, int index) {
    const Node *node = &f->model->nodes[index];
    const Node *input = node->input_count ? &f->model->nodes[node->inputs[0]] : node;
    Layer layer = {.model = f->model, .node = node, .result = index};
    layer.input_count = node->input_count;
    memcpy(layer.input_nodes, node->inputs, sizeof node->inputs);
    take_tensors(&layer, 0, node);
    if (starts_block(node, input))
        fuse_block(f, &layer);
    else if ((node->op == OP_CONV || node->op == OP_DENSE) &&
             node->tensors[SLOT_WEIGHT].size / node->width <= MAX_GATHERED)
        fuse_conv(f, &layer, input);
    else if (index > 0)
        layer.ops = node->op == OP_GRU          ? &gru_ops
                    : node->op == OP_BATCH_NORM ? &batch_norm_ops
                    : is_mask(node)             ? &mask_ops
                                                : &node_ops;
    layer.in = row_of(&input->shape);
    layer.out = row_of(&f->model->nodes[layer.result].shape);
    return layer;
}

// Marks the nodes from the layer's last back to its inputs.
static void mark_taken(Fusion *f, const Layer *layer, int index) {
    const Node *node = &f->model->nodes[index];
    f->taken[index] = true;
    for (int i = 0; node != layer->node && i < node->input_count; i++)
        if (layer->input_count < 2 || node->inputs[i] != layer->input_nodes[1])
            mark_taken(f, layer, node->inputs[i]);
}

// Whether the node's value is its input's, in the same memory.
static bool is_alias(const Fusion *f, int index) {
    const Node *node = &f->model->nodes[index];
    return node->op == OP_RESHAPE || (is_mask(node) && !f->learns[index]);
}

static int layer_giving(const Fusion *f, int index) {
    while (!f->taken[index])
        index = f->model->nodes[index].inputs[0];
    return f->layer_of[index];
}

static bool node_has_backward(const Node *node) {
    if (node->op == OP_REDUCE_MEAN)
        return node->list.rank == 1 && node->list.dims[0] == 0;
    return node->op == OP_AFFINE || (node->op == OP_SOFTMAX && node->axis == node->shape.rank - 1);
}

static bool has_backward(const Fusion *f, const Layer *layer) {
    const Node *node = layer->node;
    if (layer->ops == &node_ops)
        return node_has_backward(node);
    if (layer->block.bases && layer->block.norm != NORM_BATCH)
        return false;
    if (layer->ops == &block_ops)
        return layer->block.norm != NORM_NONE && layer->block.activation != ACTIVATION_NONE &&
               (layer->in.channels > 1 || !f->learns[node->inputs[0]]);
    if (node->op == OP_GRU)
        return node->width % PANEL == 0;
    return layer->ops == &mask_ops || (node->op == OP_DENSE && layer->ops == &conv_ops);
}

static int by_result(const void *a, const void *b) {
    return ((const Layer *)a)->result - ((const Layer *)b)->result;
}

static bool connect_layers(Fusion *f, Network *network, unsigned wanted, Error *err) {
    for (int index = 0; index < network->layer_count; index++) {
        Layer *layer = &network->layers[index];
        f->layer_of[layer->result] = index;
        for (int i = 0; i < layer->input_count; i++)
            layer->inputs[i] = layer_giving(f, layer->input_nodes[i]);
        layer->mode = f->learns[layer->result] ? network->mode : MODE_INFER;
        layer->streams = network->mode == MODE_STREAM;
        if (layer->mode != MODE_INFER && !has_backward(f, layer))
            return FAIL(err, "node %s: this %s cannot be trained; freeze it and the nodes before",
                        layer->node->name, OPS[layer->node->op].name);
    }
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        const int node = wanted >> output & 1 ? f->model->outputs[output] : -1;
        network->outputs[output] = node < 0 ? -1 : layer_giving(f, node);
    }
    return true;
}

bool fuse_layers(Network *network, unsigned wanted, Error *err) {
    const Model *model = network->model;
    Fusion *f = allocate(1, sizeof *f, err);
    if (!f || !(network->layers = allocate(model->node_count, sizeof(Layer), err))) {
        free(f);
        return false;
    }
    f->model = model;
    count_readers(f, network, wanted);
    for (int index = 0; index < model->node_count; index++) {
        if (!f->needed[index] || f->taken[index] || is_alias(f, index))
            continue;
        Layer *layer = &network->layers[network->layer_count++];
        *layer = fuse_from(f, index);
        mark_taken(f, layer, layer->result);
    }
    qsort(network->layers, network->layer_count, sizeof(Layer), by_result);
    bool ok = connect_layers(f, network, wanted, err);
    free(f);
    return ok;
}
