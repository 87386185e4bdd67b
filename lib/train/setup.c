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

// Replaces the nodes that inference uses with those of `base`, and keeps the training branches.
static bool graft(Model *model, const Model *base, double dropout, Error *err) {
    Model *trunk = model_for_inference(base, err);
    if (!trunk)
        return false;
    int first_branch = model->outputs[OUTPUT_ATTENTION] + 1;
    int moved = trunk->node_count - first_branch;
    bool ok = model->node_count + moved <= MAX_NODES ||
              FAIL(err, "the model would have more than %d nodes", MAX_NODES);
    for (int i = first_branch; ok && i < model->node_count; i++) {
        Node node = model->nodes[i];
        node.input =
            node.input < first_branch ? trunk->outputs[OUTPUT_EMBEDDING] : node.input + moved;
        trunk->nodes[trunk->node_count++] = node;
    }
    trunk->nodes[trunk->outputs[OUTPUT_FRAMES]].width = model->classes.count;
    trunk->nodes[trunk->outputs[OUTPUT_ATTENTION]].width = model->classes.count;
    for (int i = 0; i < trunk->node_count; i++) {
        model->nodes[i] = trunk->nodes[i];
        if (dropout != UNSET && trunk->nodes[i].dropout > 0)
            model->nodes[i].dropout = dropout;
    }
    model->node_count = trunk->node_count;
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        if (output <= OUTPUT_ATTENTION)
            model->outputs[output] = trunk->outputs[output];
        else if (model->outputs[output] >= 0)
            model->outputs[output] += moved;
    }
    model_free(trunk);
    return ok;
}

static bool is_class_head(const Model *model, int node) {
    for (int output = OUTPUT_FRAMES; output <= OUTPUT_CNN_ATTENTION; output++)
        if (model->outputs[output] == node)
            return true;
    return false;
}

// A class head keeps the rows of the classes that both models have. False if the shapes differ.
static bool copy_tensor(Model *model, int node, const Model *base, int source, int slot) {
    const Tensor *to = &model->layouts[node].tensors[slot];
    const Tensor *from = &base->layouts[source].tensors[slot];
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

static bool takes_gain(const Node *node, int slot) {
    if (node->op == OP_GRU)
        return slot % GRU_SLOTS == GRU_INPUT_WEIGHT;
    return slot == (node->op == OP_CONV ? CONV_WEIGHT : DENSE_WEIGHT);
}

// With PyTorch's values the signal fades on its way through, and every class starts at one half.
// Mending both takes a network hundreds of steps, which a short run does not have.
static void initialise(Model *model, const Recipe *recipe, Random random) {
    network_initialise(model, random);
    for (int node = 0; node < model->node_count; node++) {
        for (int slot = 0; slot < MAX_SLOTS; slot++)
            if (takes_gain(&model->nodes[node], slot))
                for (size_t i = 0; i < model->layouts[node].tensors[slot].size; i++)
                    model_tensor(model, node, slot)[i] *= (float)recipe->init_gain;
        if (node == model->outputs[OUTPUT_FRAMES] || node == model->outputs[OUTPUT_CNN_FRAMES])
            for (int c = 0; c < model->classes.count; c++)
                model_tensor(model, node, DENSE_BIAS)[c] += (float)-log(1 / recipe->prior - 1);
    }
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
    Model *model = model_create(&blueprint, front_end, &dataset->classes, err);
    if (!model)
        return NULL;
    model->scaling = (Scaling){recipe->scaling, recipe->scaling_offset, recipe->scaling_range};
    model->fill_window = recipe->fill_window;
    model->pooling = recipe->pooling;
    model->window = 1 + (int)fmin(recipe->window * front_end->rate / front_end->hop, 1e9);
    if ((!grafted || graft(model, base, recipe->dropout, err)) && model_lay_out(model, err)) {
        initialise(model, recipe, random);
        if (!base || copy_values(model, base, err))
            return model;
    }
    model_free(model);
    return NULL;
}
