// An old class that is left alone only has 0 added to its logit, or its posterior multiplied by 1,
// and is compared with a value below all others. So it keeps every bit.
#include "learn/assemble.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "learn/builder.h"

static const float NEVER = -1e30f; // a logit whose exponential is 0
static const double USUAL_MEDIAN_SECONDS = 0.4;

typedef struct {
    Builder builder;
    const Rows *rows;
    const Heads *heads;
    const Calibration *calibrations;
    int count, old_count, new_count;
    int scores; // the node of the heads' scores: [rows][heads]
} Assembly;

// A dense node with zero weights, and this bias.
static int add_dense(Assembly *self, int input, int width, float bias) {
    Node node = node_of(OP_DENSE, input);
    node.width = width;
    const int index = build_node(&self->builder, node);
    for (int i = 0; index >= 0 && i < width; i++)
        model_tensor(self->builder.model, index, SLOT_BIAS)[i] = bias;
    return index;
}

// Makes one output of a dense node on the heads' scores: slope * (score - threshold) + offset.
static void connect_head(Assembly *self, int dense, int output, int head, double slope,
                         double threshold, double offset) {
    if (self->builder.failed)
        return;
    const Model *model = self->builder.model;
    model_tensor(model, dense, SLOT_WEIGHT)[output * self->heads->count + head] = (float)slope;
    model_tensor(model, dense, SLOT_BIAS)[output] = (float)(offset - slope * threshold);
}

static int add_scores(Assembly *self) {
    Builder *builder = &self->builder;
    const Heads *heads = self->heads;
    const size_t width = self->rows->features.width;
    Node node = node_of(OP_BATCH_NORM, self->rows->features.node);
    const int standard = build_node(builder, node);
    const int products = add_dense(self, standard, heads->count, 0);
    if (builder->failed)
        return -1;
    const Model *model = builder->model;
    memcpy(model_tensor(model, standard, SLOT_MEAN), heads->centre, width * sizeof(float));
    memcpy(model_tensor(model, standard, SLOT_WEIGHT), heads->scale, width * sizeof(float));
    for (size_t i = 0; i < width; i++)
        model_tensor(model, standard, SLOT_VARIANCE)[i] = (float)(1 - node.epsilon);
    memcpy(model_tensor(model, products, SLOT_WEIGHT), heads->weights,
           heads->count * width * sizeof(float));

    // A dense node of ones sums the squares faster than a reduction along the last axis does.
    const int squares = build_node(builder, node_of_two(OP_MULTIPLY, standard, standard));
    const int sum = add_dense(self, squares, 1, (float)LEAST_SQUARED_LENGTH);
    for (size_t i = 0; sum >= 0 && i < width; i++)
        model_tensor(model, sum, SLOT_WEIGHT)[i] = 1;
    node = node_of(OP_POWER, sum);
    node.exponent = 0.5;
    const int length = build_node(builder, node);
    return build_node(builder, node_of_two(OP_DIVIDE, products, length));
}

static int as_base_scores(Assembly *self, int logits) {
    return self->rows->has_logits ? logits
                                  : build_node(&self->builder, node_of(OP_SIGMOID, logits));
}

static int lower_old(Assembly *self, int old) {
    int dense = -1;
    for (const Calibration *c = self->calibrations; c < self->calibrations + self->count; c++) {
        if (c->false_head < 0)
            continue;
        if (dense < 0)
            dense = add_dense(self, self->scores, self->old_count, 0);
        connect_head(self, dense, c->class, c->false_head, -c->false_slope, 0, 0);
    }
    if (dense < 0)
        return old;
    Node negative_part = node_of(OP_CLIP, dense);
    negative_part.low = NEVER;
    negative_part.high = 0;
    int change = build_node(&self->builder, negative_part);
    if (self->rows->has_logits)
        return build_node(&self->builder, node_of_two(OP_ADD, old, change));
    change = build_node(&self->builder, node_of(OP_EXP, change));
    return build_node(&self->builder, node_of_two(OP_MULTIPLY, old, change));
}

static int raise_old(Assembly *self, int old) {
    int dense = -1;
    for (const Calibration *c = self->calibrations; c < self->calibrations + self->count; c++) {
        if (c->class >= self->old_count || c->head < 0)
            continue;
        if (dense < 0)
            dense = add_dense(self, self->scores, self->old_count, NEVER);
        connect_head(self, dense, c->class, c->head, c->slope, c->threshold,
                     base_threshold(self->builder.model, c->class));
    }
    if (dense < 0)
        return old;
    return build_node(&self->builder, node_of_two(OP_MAXIMUM, old, as_base_scores(self, dense)));
}

static void append_columns(Assembly *self, int output, int old, int added) {
    self->builder.model->outputs[output] = build_concat(&self->builder, (int[]){old, added}, 2);
}

static void add_new_classes(Assembly *self, int old) {
    Builder *builder = &self->builder;
    const Model *model = builder->model;
    const int logits = add_dense(self, self->scores, self->new_count, 0);
    for (const Calibration *c = self->calibrations; c < self->calibrations + self->count; c++)
        if (c->class >= self->old_count)
            connect_head(self, logits, c->class - self->old_count, c->head, c->slope, c->threshold,
                         0);
    // Attention is a softmax across the classes. New ones take no share of it, so the old tags stay
    // as they are, and theirs are the means of their frames.
    if (model->outputs[OUTPUT_ATTENTION] >= 0) {
        const int attention = build_rows(builder, model->outputs[OUTPUT_ATTENTION]);
        append_columns(self, OUTPUT_ATTENTION, attention,
                       add_dense(self, self->scores, self->new_count, NEVER));
    }
    if (model->outputs[OUTPUT_TAGS] >= 0) {
        const int tags = build_reshape(builder, model->outputs[OUTPUT_TAGS], (Shape){2, {1, -1}});
        const int peaks = build_reduction(builder, OP_REDUCE_MAX, logits, (Shape){1, {0}});
        append_columns(self, OUTPUT_TAGS, tags, build_node(builder, node_of(OP_SIGMOID, peaks)));
    }
    const int output = model_score_output(model);
    append_columns(self, output, old, as_base_scores(self, logits));
}

// The raw profile drops events shorter than the run; the others take a median that does the same.
static ClassSettings settings_of(const Assembly *self, const Calibration *c, bool raw) {
    const double period = self->rows->period;
    ClassSettings settings = class_settings_default();
    const double least = c->run > 1 ? (c->run - 0.5) * period : 0;
    if (raw) {
        settings.decision.min_duration = least;
    } else if (least > 0 || !self->builder.model->patch_step) {
        settings.smoothing.method = SMOOTH_MEDIAN;
        settings.smoothing.length = fmax(2 * least, USUAL_MEDIAN_SECONDS);
    }
    return settings;
}

static bool add_settings(const Assembly *self, const Names *classes, Error *err) {
    Model *model = self->builder.model;
    if (!model->profiles.count && !profiles_default(&model->profiles, self->old_count, 0, err))
        return false;
    for (int i = 0; i < model->profiles.count; i++) {
        Profile *profile = &model->profiles.items[i];
        ClassSettings *settings = allocate(classes->count, sizeof *settings, err);
        if (!settings)
            return false;
        memcpy(settings, profile->classes, self->old_count * sizeof *settings);
        for (const Calibration *c = self->calibrations; c < self->calibrations + self->count; c++)
            if (c->class >= self->old_count)
                settings[c->class] = settings_of(self, c, strcmp(profile->name, RAW_PROFILE) == 0);
        free(profile->classes);
        profile->classes = settings;
    }
    for (int class = self->old_count; class < classes->count; class ++)
        if (names_add(&model->classes, classes->items[class], err) < 0)
            return false;
    return true;
}

bool assemble(Model *model, const Names *classes, const Rows *rows, const Heads *heads,
              const Calibration *calibrations, int count, Error *err) {
    const int old_count = model->classes.count, output = model_score_output(model);
    Assembly self = {{model, err, false},        rows,        heads, calibrations, count, old_count,
                     classes->count - old_count, .scores = -1};
    self.scores = add_scores(&self);
    int old = build_rows(&self.builder, model->outputs[output]);
    old = lower_old(&self, old);
    old = raise_old(&self, old);
    if (self.new_count)
        add_new_classes(&self, old);
    else
        model->outputs[output] = old;
    if (self.builder.failed || !add_settings(&self, classes, err))
        return false;
    // Heads that only training reads know nothing of the new classes.
    model->outputs[OUTPUT_CNN_FRAMES] = model->outputs[OUTPUT_CNN_ATTENTION] = -1;
    model->outputs[OUTPUT_DOMAIN] = model->outputs[OUTPUT_EXTRA] = -1;
    return model_prune(model, err) && model_check_values(model, err);
}
