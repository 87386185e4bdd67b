#include "modelfile/blocks.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static const double NORM_EPSILON = 1e-3;   // the DCASE baseline's
enum { SQUEEZE = 4, WIDTH_MULTIPLE = 16 }; // the second is what the fused layers take

typedef struct {
    Model *model;
    const char *name;
    const Block *block;
    int last; // the newest node; -1 after a failure, from which on nothing is added
    Error *err;
} Builder;

static int add(Builder *builder, const char *suffix, Node node) {
    if (builder->last < 0)
        return -1;
    char name[2 * NODE_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", builder->name, suffix);
    node.training_only = builder->block->training_only;
    return builder->last = model_add_node(builder->model, name, &node, builder->err);
}

static int add_weights(Builder *builder, const char *suffix, int op, int width) {
    Node node = node_of(op, builder->last);
    node.width = width;
    if (op == OP_CONV)
        node.window[0] = node.window[1] =
            (Sliding){.size = 3, .stride = 1, .dilation = 1, .before = 1, .after = 1};
    return add(builder, suffix, node);
}

static void add_activation(Builder *builder) {
    const int x = builder->last;
    if (builder->block->activation == ACTIVATION_RELU)
        add(builder, "_relu", node_of(OP_RELU, x));
    if (builder->block->activation == ACTIVATION_GLU) {
        int linear = add_weights(builder, "_gate", OP_DENSE, builder->block->width);
        int sigmoid = add(builder, "_sigmoid", node_of(OP_SIGMOID, x));
        add(builder, "_glu", node_of_two(OP_MULTIPLY, linear, sigmoid));
    }
}

static void add_dropout(Builder *builder, const char *suffix) {
    Node node = node_of(OP_DROPOUT, builder->last);
    node.share = builder->block->dropout;
    add(builder, suffix, node);
}

static int add_listed(Builder *builder, const char *suffix, int op, Shape list) {
    Node node = node_of(op, builder->last);
    node.list = list;
    return add(builder, suffix, node);
}

// [1][bands][1][bases], from the input's mean over time in each band and its two neighbours.
static int add_basis_weights(Builder *builder) {
    const int inputs = shape_channels(&builder->model->nodes[builder->last].shape);
    Node node = node_of(OP_CONV, add_listed(builder, "_mean", OP_REDUCE_MEAN, (Shape){1, {0}}));
    node.width = ROUND_UP(CEIL_DIV(inputs, SQUEEZE), WIDTH_MULTIPLE);
    node.window[1] = (Sliding){.size = 3, .stride = 1, .dilation = 1, .before = 1, .after = 1};
    add(builder, "_squeeze", node);
    add(builder, "_squeeze_norm", node_of(OP_BATCH_NORM, builder->last));
    add(builder, "_squeeze_relu", node_of(OP_RELU, builder->last));
    node = node_of(OP_AFFINE, add_weights(builder, "_logits", OP_DENSE, builder->block->bases));
    node.alpha = 1 / builder->block->temperature;
    node = node_of(OP_SOFTMAX, add(builder, "_tempered", node));
    node.axis = 2;
    add(builder, "_softmax", node);
    return add_listed(builder, "_weights", OP_RESHAPE, (Shape){4, {0, 0, 1, -1}});
}

static void add_dynamic_conv(Builder *builder) {
    const Block *block = builder->block;
    const int weights = add_basis_weights(builder);
    builder->last = weights < 0 ? -1 : block->input;
    add_weights(builder, "", OP_CONV, block->bases * block->width);
    add_listed(builder, "_parts", OP_RESHAPE, (Shape){4, {0, 0, block->bases, -1}});
    add(builder, "_weighted", node_of_two(OP_MATMUL, weights, builder->last));
    add_listed(builder, "_image", OP_RESHAPE, (Shape){3, {0, 0, -1}});
}

static void add_conv(Builder *builder) {
    const Block *block = builder->block;
    if (block->bases > 1)
        add_dynamic_conv(builder);
    else
        add_weights(builder, "", OP_CONV, block->width);
    Node norm = node_of(block->norm == NORM_BATCH ? OP_BATCH_NORM : OP_LAYER_NORM, builder->last);
    norm.epsilon = NORM_EPSILON;
    norm.axis = 1;
    add(builder, "_norm", norm);
    if (block->shortcut > 0)
        add(builder, "_sum", node_of_two(OP_ADD, builder->last, block->shortcut));
    add_activation(builder);
    if (block->dropout > 0)
        add_dropout(builder, "_dropout");
    Node pool = node_of(OP_AVERAGE_POOL, builder->last);
    pool.window[0].size = pool.window[0].stride = block->pool_time;
    pool.window[1].size = pool.window[1].stride = block->pool_bands;
    if (block->pool_time > 1 || block->pool_bands > 1)
        add(builder, "_pool", pool);
}

// Makes each frame one vector, if it is not.
static void add_flattening(Builder *builder) {
    Node reshape = node_of(OP_RESHAPE, builder->last);
    reshape.list = (Shape){2, {0, -1}};
    if (builder->model->nodes[builder->last].shape.rank != 2)
        add(builder, "_input", reshape);
}

int model_add_block(Model *model, const char *name, const Block *block, Error *err) {
    Builder builder = {model, name, block, block->input, err};
    if (block->input < 0)
        return -1;
    switch (block->kind) {
    case BLOCK_CONV:
        add_conv(&builder);
        break;
    case BLOCK_GRU:
    case BLOCK_DENSE:
        add_flattening(&builder);
        add_weights(&builder, "", block->kind == BLOCK_GRU ? OP_GRU : OP_DENSE, block->width);
        add_activation(&builder);
        break;
    case BLOCK_DROPOUT:
        add_dropout(&builder, "");
        break;
    default:
        add(&builder, "", node_of(OP_REVERSE_GRADIENT, block->input));
    }
    return builder.last;
}

BlockTensorName block_tensor_name(const Model *model, int node, int slot) {
    const char *name = model->nodes[node].name, *part = strrchr(name, '_');
    const Tensor *tensor = &model->nodes[node].tensors[slot];
    BlockTensorName result;
    snprintf(result.block, sizeof result.block, "%.*s", part ? (int)(part - name) : 0, name);
    const int owner = model_find_node(model, result.block);
    const bool is_part = part && (strcmp(part, "_norm") == 0 || strcmp(part, "_gate") == 0) &&
                         owner >= 0 && model->nodes[owner].op == OP_CONV;
    if (!is_part)
        snprintf(result.block, sizeof result.block, "%s", name);
    if (is_part && !tensor->statistic)
        snprintf(result.tensor, sizeof result.tensor, "%s_%s", part + 1, tensor->name);
    else
        snprintf(result.tensor, sizeof result.tensor, "%s", tensor->name);
    return result;
}
