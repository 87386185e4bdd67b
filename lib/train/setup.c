#include "train/setup.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "labels/match.h"
#include "modelfile/architectures.h"
#include "nn/network.h"

static const double DEFAULT_DROPOUT = 0.2, SHORTEST_WINDOW = 2, LONGEST_WINDOW = 10;
static const Scaling DEFAULT_SCALING = {SCALING_LEVEL, .offset_db = -20, .range_db = 20};

#define SETTLE(setting, value) ((setting) = (setting) == UNSET ? (value) : (setting))

// A window longer than every clip would only be padding.
static double fitting_window(const Dataset *dataset) {
    const Corpus *corpus = &dataset->training;
    double longest = corpus->endless ? LONGEST_WINDOW : SHORTEST_WINDOW;
    for (int i = 0; i < corpus->names.count; i++)
        longest = fmax(longest, corpus->clips[i].duration);
    return fmin(longest, LONGEST_WINDOW);
}

static void settle_recipe(Recipe *recipe, const Dataset *dataset, const Model *base) {
    const FrontEnd *front_end = &dataset->training.front_end;
    Scaling scaling = base ? base->scaling : DEFAULT_SCALING;
    if (!base)
        SETTLE(recipe->architecture, ARCHITECTURE_CRNN);
    if (recipe->architecture != UNSET)
        SETTLE(recipe->dropout, DEFAULT_DROPOUT);
    SETTLE(recipe->scaling, scaling.kind);
    bool has_levels = scaling.kind != SCALING_MINMAX;
    SETTLE(recipe->scaling_offset, (has_levels ? scaling : DEFAULT_SCALING).offset_db);
    SETTLE(recipe->scaling_range, (has_levels ? scaling : DEFAULT_SCALING).range_db);
    SETTLE(recipe->fill_window, base && base->fill_window);
    SETTLE(recipe->window, base ? (base->window - 0.5) * front_end->hop / front_end->rate
                                : fitting_window(dataset));
    // Attention is a softmax across classes, so it cannot tell the frames of a single one apart.
    SETTLE(recipe->pooling, dataset->classes.count == 1 ? POOLING_LINEAR_SOFTMAX
                            : base                      ? base->pooling
                                                        : POOLING_ATTENTION);
}

// The base's inference nodes with heads for these classes, and the blueprint's training branches.
static bool graft(Model *model, const Blueprint *blueprint, const Names *classes, double dropout,
                  Error *err) {
    if (model->patch_step || model->outputs[OUTPUT_FRAMES] < 0)
        return FAIL(err, "the starting model gives no logits per frame to train");
    for (int output = OUTPUT_FRAMES; output <= OUTPUT_ATTENTION; output++)
        if (model->outputs[output] >= 0 && model->nodes[model->outputs[output]].op == OP_DENSE)
            model->nodes[model->outputs[output]].width = classes->count;
    for (int i = 0; dropout != UNSET && i < model->node_count; i++)
        if (model->nodes[i].share > 0)
            model->nodes[i].share = dropout;
    names_free(&model->classes);
    profiles_free(&model->profiles);
    free(model->provenance.recipe);
    model->provenance = (Provenance){0};
    return names_copy(&model->classes, classes, err) &&
           profiles_default(&model->profiles, classes->count, default_median(model), err) &&
           model_add_branches(model, blueprint, err);
}

static bool is_class_head(const Model *model, int node) {
    for (int output = OUTPUT_FRAMES; output <= OUTPUT_CNN_ATTENTION; output++)
        if (model->outputs[output] == node)
            return true;
    return false;
}

// A class head keeps the rows of the classes that both models have. False if the shapes differ.
static bool copy_tensor(Model *model, int node, const Model *base, int source, int slot) {
    const Tensor *to = &model->nodes[node].tensors[slot];
    const Tensor *from = &base->nodes[source].tensors[slot];
    if (!to->name || !from->name)
        return !to->name && !from->name;
    bool by_class = is_class_head(model, node) && is_class_head(base, source);
    size_t row = to->size / to->shape[0];
    if (row != from->size / from->shape[0] || (!by_class && to->size != from->size))
        return false;
    for (int i = 0; i < to->shape[0]; i++) {
        int old = by_class ? class_find(&base->classes, model->classes.items[i]) : i;
        if (old >= 0)
            memcpy(model->values + to->offset + i * row, base->values + from->offset + old * row,
                   row * sizeof(float));
    }
    return true;
}

static bool copy_values(Model *model, const Model *base, Error *err) {
    for (int node = 0; node < model->node_count; node++) {
        int source = model_find_node(base, model->nodes[node].name);
        bool fits = source >= 0;
        for (int slot = 0; fits && slot < MAX_SLOTS; slot++)
            fits = copy_tensor(model, node, base, source, slot);
        if (!fits && !model->nodes[node].training_only)
            return FAIL(err, "the starting model has another architecture: node \"%s\" differs",
                        model->nodes[node].name);
    }
    return true;
}

// Not a gate, which is the one dense node that reads an image.
static bool takes_gain(const Node *node, int slot) {
    if (node->op == OP_GRU)
        return slot % GRU_SLOTS == GRU_INPUT_WEIGHT;
    return slot == SLOT_WEIGHT &&
           (node->op == OP_CONV || (node->op == OP_DENSE && node->shape.rank < 3));
}

// With PyTorch's values the signal fades on its way through, and every class starts at one half.
// Mending both takes a network hundreds of steps, which a short run does not have.
static bool initialise(Model *model, const Recipe *recipe, Random random, Error *err) {
    if (!network_initialise(model, random, err))
        return false;
    for (int node = 0; node < model->node_count; node++) {
        for (int slot = 0; slot < MAX_SLOTS; slot++)
            if (takes_gain(&model->nodes[node], slot))
                for (size_t i = 0; i < model->nodes[node].tensors[slot].size; i++)
                    model_tensor(model, node, slot)[i] *= (float)recipe->init_gain;
        if (model->nodes[node].op == OP_DENSE &&
            (node == model->outputs[OUTPUT_FRAMES] || node == model->outputs[OUTPUT_CNN_FRAMES]))
            for (int c = 0; c < model->classes.count; c++)
                model_tensor(model, node, SLOT_BIAS)[c] += (float)-log(1 / recipe->prior - 1);
    }
    return true;
}

Model *setup_model(Recipe *recipe, const Dataset *dataset, const Model *base, Random random,
                   Error *err) {
    settle_recipe(recipe, dataset, base);
    bool grafted = recipe->architecture == UNSET;
    Blueprint blueprint = {.architecture = grafted ? ARCHITECTURE_CRNN : recipe->architecture,
                           .dropout = grafted ? 0 : recipe->dropout,
                           .cnn_head = recipe->tag_consistency > 0,
                           .discriminator = recipe->domain_weight > 0};
    const FrontEnd *front_end = &dataset->training.front_end;
    Model *model = grafted ? model_for_inference(base, err)
                           : model_create(&blueprint, front_end, &dataset->classes, err);
    if (!model)
        return NULL;
    model->scaling = (Scaling){recipe->scaling, recipe->scaling_offset, recipe->scaling_range};
    model->fill_window = recipe->fill_window;
    model->pooling = recipe->pooling;
    model->window = 1 + (int)fmin(recipe->window * front_end->rate / front_end->hop, 1e9);
    bool ok = !grafted || graft(model, &blueprint, &dataset->classes, recipe->dropout, err);
    ok = ok && model_lay_out(model, err) && initialise(model, recipe, random, err);
    if (ok && (!base || copy_values(model, base, err)))
        return model;
    model_free(model);
    return NULL;
}
