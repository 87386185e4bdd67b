#include "modelfile/architectures.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/parse.h"
#include "modelfile/blocks.h"

enum {
    WINDOW_SECONDS = 10,
    MEDIAN_FRAMES = 7,
    TIME_POOLS = 2, // the first blocks halve time
    BASELINE_BLOCKS = 7,
    LOW_BLOCKS = 4,
    HIGH_BLOCKS = 3,
    GRU_LAYERS = 2,
    TINY_WIDTH = 16,
    FULL_WIDTH = 128,
};

static const char *const DESED_NAMES[DESED_CLASSES] = {
    "Alarm_bell_ringing",         "Blender", "Cat",           "Dishes", "Dog",
    "Electric_shaver_toothbrush", "Frying",  "Running_water", "Speech", "Vacuum_cleaner"};

typedef struct {
    Model *model;
    int last;  // the newest block's result; -1 after a failure, from which on nothing is added
    int convs; // so far
    Error *err;
} Builder;

// Appends a block that reads the last one, as "NAME" or, unless `number` is negative, "NAMEnumber".
static int add(Builder *builder, const char *name, int number, Block block) {
    char full[NODE_NAME_SIZE];
    snprintf(full, sizeof full, number < 0 ? "%s" : "%s%d", name, number);
    block.input = builder->last;
    return builder->last = model_add_block(builder->model, full, &block, builder->err);
}

// A convolution that ends a group halves the bands, while there are two.
static int add_conv(Builder *builder, Block block, bool ends_group) {
    const int bands = builder->model->nodes[MAX(builder->last, 0)].shape.dims[1];
    block.kind = BLOCK_CONV;
    block.pool_time = builder->convs < TIME_POOLS ? 2 : 1;
    block.pool_bands = ends_group && bands > 1 ? 2 : 1;
    return add(builder, "conv", builder->convs++, block);
}

static int hidden_width(const Blueprint *blueprint) {
    if (blueprint->width)
        return blueprint->width;
    return blueprint->architecture == ARCHITECTURE_TINY ? TINY_WIDTH : FULL_WIDTH;
}

// The widths double up to the fourth block's.
static void add_gated_blocks(Builder *builder, int count, int norm, const Blueprint *blueprint) {
    for (int block = 0; block < count; block++)
        add_conv(builder,
                 (Block){.width = ROUND_UP(
                             hidden_width(blueprint) >> MAX(LOW_BLOCKS - 1 - block, 0), TINY_WIDTH),
                         .norm = norm,
                         .activation = ACTIVATION_GLU,
                         .dropout = blueprint->dropout,
                         .bases = block ? blueprint->bases : 0,
                         .temperature = blueprint->temperature},
                 true);
}

static void add_high_block(Builder *builder, int width, double dropout) {
    Block block = {.width = width, .norm = NORM_BATCH, .activation = ACTIVATION_RELU};
    int first = add_conv(builder, block, false);
    add_conv(builder, block, false);
    block.shortcut = first;
    block.dropout = dropout;
    add_conv(builder, block, true);
}

// Leaves the builder at the head's input, for the next head.
static void add_head(Builder *builder, int output, int width) {
    const int input = builder->last;
    Block head = {BLOCK_DENSE, .width = width, .training_only = output > OUTPUT_ATTENTION};
    builder->model->outputs[output] =
        add(builder, choice_name(OUTPUT_CHOICES, output).text, -1, head);
    if (builder->last >= 0)
        builder->last = input;
}

bool model_add_branches(Model *model, const Blueprint *blueprint, Error *err) {
    Builder builder = {model, model->nodes[model->outputs[OUTPUT_FRAMES]].inputs[0], .err = err};
    if (blueprint->extra_width > 0)
        add_head(&builder, OUTPUT_EXTRA, blueprint->extra_width);
    if (builder.last < 0)
        return false;
    builder.last = model->outputs[OUTPUT_EMBEDDING];
    if (!blueprint->cnn_head && !blueprint->discriminator)
        return true;
    if (builder.last < 0)
        return FAIL(err, "the model has no embedding for the training branches to read");
    if (blueprint->cnn_head) {
        add_head(&builder, OUTPUT_CNN_FRAMES, model->classes.count);
        add_head(&builder, OUTPUT_CNN_ATTENTION, model->classes.count);
    }
    if (blueprint->discriminator) {
        add(&builder, "reverse", -1, (Block){BLOCK_REVERSE_GRADIENT, .training_only = true});
        add(&builder, "domain_hidden", -1,
            (Block){BLOCK_DENSE, .width = hidden_width(blueprint), .activation = ACTIVATION_RELU,
                    .training_only = true});
        add_head(&builder, OUTPUT_DOMAIN, 1);
    }
    return builder.last >= 0;
}

static bool add_trunk(Model *model, const Blueprint *blueprint, Error *err) {
    Builder builder = {model, .err = err};
    const int width = hidden_width(blueprint);
    if (width % TINY_WIDTH)
        return FAIL(err, "width: %d is not a multiple of %d", width, TINY_WIDTH);
    if (blueprint->architecture == ARCHITECTURE_DACRNN && blueprint->bases > 1)
        return FAIL(err, "dacrnn has no frequency-dynamic form; choose crnn");
    if (blueprint->architecture == ARCHITECTURE_DACRNN) {
        add_gated_blocks(&builder, LOW_BLOCKS, NORM_LAYER, blueprint);
        for (int block = 0; block < HIGH_BLOCKS; block++)
            add_high_block(&builder, width, blueprint->dropout);
    } else {
        add_gated_blocks(&builder, BASELINE_BLOCKS, NORM_BATCH, blueprint);
    }
    model->outputs[OUTPUT_EMBEDDING] = builder.last;
    for (int layer = 0; layer < GRU_LAYERS; layer++)
        add(&builder, "gru", layer, (Block){BLOCK_GRU, .width = width});
    add(&builder, "dropout", -1, (Block){BLOCK_DROPOUT, .dropout = blueprint->dropout});
    add_head(&builder, OUTPUT_FRAMES, model->classes.count);
    add_head(&builder, OUTPUT_ATTENTION, model->classes.count);
    return builder.last >= 0;
}

double default_median(const Model *model) {
    return (double)MEDIAN_FRAMES * model->stride * model->front_end.hop / model->front_end.rate;
}

static bool build(Model *model, const Blueprint *blueprint, const Names *classes, Error *err) {
    model->scaling = (Scaling){SCALING_MINMAX, 0, 0};
    model->pooling = POOLING_ATTENTION;
    model->fill_window = true;
    if (!names_copy(&model->classes, classes, err) || !add_trunk(model, blueprint, err) ||
        !model_add_branches(model, blueprint, err) || !model_lay_out(model, err))
        return false;
    return profiles_default(&model->profiles, classes->count, default_median(model), err);
}

Model *model_create(const Blueprint *blueprint, const FrontEnd *front_end, const Names *classes,
                    Error *err) {
    if (!frontend_check(front_end, err))
        return NULL;
    Model *model =
        model_start(front_end, 1 + WINDOW_SECONDS * front_end->rate / front_end->hop, err);
    if (model && build(model, blueprint, classes, err))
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
