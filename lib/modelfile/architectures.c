#include "modelfile/architectures.h"

#include <stdio.h>

#include "base/memory.h"

enum {
    WINDOW_SECONDS = 10,
    MEDIAN_FRAMES = 7,
    TIME_POOLS = 2, // the first blocks halve time
    BASELINE_BLOCKS = 7,
    LOW_BLOCKS = 4,
    HIGH_BLOCKS = 3,
    GRU_LAYERS = 2,
    FULL_WIDTH = 128,
};

static const char *const DESED_NAMES[DESED_CLASSES] = {
    "Alarm_bell_ringing",         "Blender", "Cat",           "Dishes", "Dog",
    "Electric_shaver_toothbrush", "Frying",  "Running_water", "Speech", "Vacuum_cleaner"};

typedef struct {
    Model *model;
    int convs, bands; // so far, and still left
} Builder;

// Appends `node` as "NAME" or, unless `number` is negative, "NAMEnumber"; returns its index.
static int add(Model *model, const char *name, int number, Node node) {
    snprintf(node.name, sizeof node.name, number < 0 ? "%s" : "%s%d", name, number);
    if (node.shortcut == 0) // the input is never one
        node.shortcut = -1;
    model->nodes[model->node_count] = node;
    return model->node_count++;
}

// A convolution of the last node. One that ends a block halves the bands, while there are two.
static int add_conv(Builder *builder, Node node, bool ends_block) {
    node.op = OP_CONV;
    node.input = builder->model->node_count - 1;
    node.pool_time = builder->convs < TIME_POOLS ? 2 : 1;
    node.pool_bands = ends_block && builder->bands > 1 ? 2 : 1;
    builder->bands /= node.pool_bands;
    return add(builder->model, "conv", builder->convs++, node);
}

static void add_gated_blocks(Builder *builder, int count, int norm, int max_width, double dropout) {
    for (int block = 0; block < count; block++)
        add_conv(builder,
                 (Node){.width = MIN(CHANNEL_MULTIPLE << block, max_width),
                        .norm = norm,
                        .activation = ACTIVATION_GLU,
                        .dropout = dropout},
                 true);
}

static void add_high_block(Builder *builder, double dropout) {
    Node node = {.width = FULL_WIDTH, .norm = NORM_BATCH, .activation = ACTIVATION_RELU};
    int first = add_conv(builder, node, false);
    add_conv(builder, node, false);
    node.shortcut = first;
    node.dropout = dropout;
    add_conv(builder, node, true);
}

static void add_head(Model *model, const char *name, int output, int input, int width) {
    model->outputs[output] = add(model, name, -1,
                                 (Node){.op = OP_DENSE,
                                        .input = input,
                                        .width = width,
                                        .training_only = output > OUTPUT_ATTENTION});
}

static void add_discriminator(Model *model, int embedding, int width) {
    int last = add(model, "reverse", -1,
                   (Node){.op = OP_REVERSE_GRADIENT, .input = embedding, .training_only = true});
    last = add(model, "domain_hidden", -1,
               (Node){.op = OP_DENSE,
                      .input = last,
                      .width = width,
                      .activation = ACTIVATION_RELU,
                      .training_only = true});
    add_head(model, "domain", OUTPUT_DOMAIN, last, 1);
}

static void add_nodes(Model *model, const Blueprint *blueprint) {
    Builder builder = {.model = model, .bands = model->front_end.bands};
    int width = blueprint->architecture == ARCHITECTURE_TINY ? CHANNEL_MULTIPLE : FULL_WIDTH;
    int classes = model->classes.count;
    add(model, "input", -1, (Node){.op = OP_INPUT, .input = -1});
    if (blueprint->architecture == ARCHITECTURE_DACRNN) {
        add_gated_blocks(&builder, LOW_BLOCKS, NORM_LAYER, width, blueprint->dropout);
        for (int block = 0; block < HIGH_BLOCKS; block++)
            add_high_block(&builder, blueprint->dropout);
    } else {
        add_gated_blocks(&builder, BASELINE_BLOCKS, NORM_BATCH, width, blueprint->dropout);
    }
    int embedding = model->outputs[OUTPUT_EMBEDDING] = model->node_count - 1, last = embedding;
    for (int layer = 0; layer < GRU_LAYERS; layer++)
        last = add(model, "gru", layer, (Node){.op = OP_GRU, .input = last, .width = width});
    last = add(model, "dropout", -1,
               (Node){.op = OP_DROPOUT, .input = last, .dropout = blueprint->dropout});
    add_head(model, "frames", OUTPUT_FRAMES, last, classes);
    add_head(model, "attention", OUTPUT_ATTENTION, last, classes);
    if (blueprint->cnn_head) {
        add_head(model, "cnn_frames", OUTPUT_CNN_FRAMES, embedding, classes);
        add_head(model, "cnn_attention", OUTPUT_CNN_ATTENTION, embedding, classes);
    }
    if (blueprint->discriminator)
        add_discriminator(model, embedding, width);
}

static bool build(Model *model, const Blueprint *blueprint, const Names *classes, Error *err) {
    const FrontEnd *front_end = &model->front_end;
    if (!frontend_check(front_end, err) || !names_copy(&model->classes, classes, err))
        return false;
    model->window = 1 + WINDOW_SECONDS * front_end->rate / front_end->hop;
    model->fill_window = true;
    add_nodes(model, blueprint);
    double median_seconds =
        (double)(MEDIAN_FRAMES << TIME_POOLS) * front_end->hop / front_end->rate;
    return model_lay_out(model, err) &&
           profiles_default(&model->profiles, classes->count, median_seconds, err);
}

Model *model_create(const Blueprint *blueprint, const FrontEnd *front_end, const Names *classes,
                    Error *err) {
    Model *model = model_empty(err);
    if (!model)
        return NULL;
    model->front_end = *front_end;
    if (build(model, blueprint, classes, err))
        return model;
    model_free(model);
    return NULL;
}

bool name_classes(Names *classes, int count, Error *err) {
    for (int i = 0; i < count; i++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, NUMBERED_CLASS "%d", i + 1);
        if (names_add(classes, count == DESED_CLASSES ? DESED_NAMES[i] : numbered, err) < 0)
            return false;
    }
    return true;
}
