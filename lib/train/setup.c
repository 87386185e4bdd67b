#include "train/setup.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "modelfile/architectures.h"
#include "modelfile/causal.h"
#include "nn/network.h"
#include "train/inherit.h"

static const double DEFAULT_DROPOUT = 0.2, SHORTEST_WINDOW = 2, LONGEST_WINDOW = 10;
static const double MIN_WINDOW_SECONDS = 1;
static const double DYNAMIC_TEMPERATURE = 31; // that of Nam et al.'s code

#define SETTLE(setting, value) ((setting) = (setting) == UNSET ? (value) : (setting))

// A window longer than every clip would only be padding.
static double fitting_window(const Dataset *dataset) {
    const Corpus *corpus = &dataset->training;
    double longest = corpus->endless ? LONGEST_WINDOW : SHORTEST_WINDOW;
    for (int i = 0; i < corpus->names.count; i++)
        longest = fmax(longest, corpus->clips[i].duration);
    return fmin(longest, LONGEST_WINDOW);
}

// Features in natural logarithms get the same decibels in their own unit, counted from silence.
static Scaling default_scaling(const FrontEnd *front_end) {
    if (front_end->logarithm == LOGARITHM_DB)
        return (Scaling){SCALING_LEVEL, .offset_db = -20, .range_db = 20};
    double per_db = frontend_value_per_db(front_end);
    return (Scaling){SCALING_LEVEL, frontend_silence(front_end) + 30 * per_db,
                     fmax(1, 20 * per_db)};
}

// Inference puts silence around a clip shorter than this. It is no longer than half of the training
// clips are, since a network that learnt from short clips has not heard that silence.
static int fitting_min_window(const Dataset *dataset, const Model *model, const Model *base) {
    const Corpus *corpus = &dataset->training;
    const FrontEnd *front_end = &model->front_end;
    if (model->fill_window || model->causal)
        return 0;
    if (base && base->min_window > 0)
        return MIN(base->min_window, model->window);
    int frames =
        MIN(model->window, 1 + (int)(MIN_WINDOW_SECONDS * front_end->rate / front_end->hop));
    for (; !corpus->endless && frames > 0; frames--) {
        int shorter = 0;
        for (int i = 0; i < corpus->names.count; i++)
            shorter += corpus->clips[i].frames < frames;
        if (2 * shorter <= corpus->names.count)
            break;
    }
    return frames;
}

static void settle_recipe(Recipe *recipe, const Dataset *dataset, const Model *base) {
    const FrontEnd *front_end = &dataset->training.front_end;
    Scaling usual = default_scaling(front_end), scaling = base ? base->scaling : usual;
    if (!base || recipe->width != UNSET || recipe->dynamic_kernels != UNSET)
        SETTLE(recipe->architecture, ARCHITECTURE_CRNN);
    if (recipe->dynamic_kernels > 1)
        SETTLE(recipe->dynamic_temperature, DYNAMIC_TEMPERATURE);
    if (recipe->architecture != UNSET)
        SETTLE(recipe->dropout, DEFAULT_DROPOUT);
    if (recipe->look_ahead != UNSET) {
        SETTLE(recipe->scaling, SCALING_FIXED);
        SETTLE(recipe->fill_window, false);
    }
    SETTLE(recipe->scaling, scaling.kind);
    bool has_levels = scaling.kind != SCALING_MINMAX;
    SETTLE(recipe->scaling_offset, (has_levels ? scaling : usual).offset_db);
    SETTLE(recipe->scaling_range, (has_levels ? scaling : usual).range_db);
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
    if (model->outputs[OUTPUT_TAGS] >= 0)
        return FAIL(err, "the starting model has its own output for tags, which cannot be trained");
    if ((blueprint->cnn_head || blueprint->discriminator) && model->outputs[OUTPUT_EMBEDDING] < 0)
        return FAIL(err, "tag-consistency and domain-weight need a model with an embedding");
    for (int output = OUTPUT_FRAMES; output <= OUTPUT_ATTENTION; output++) {
        if (model->outputs[output] < 0)
            continue;
        Node *head = &model->nodes[model->outputs[output]];
        if (head->op == OP_DENSE)
            head->width = classes->count;
        else if (!names_equal(classes, &model->classes))
            return FAIL(err, "the starting model ends in no dense layer, so its classes are fixed");
    }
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

// `name` is an output, a node, or "none".
static bool freeze_up_to(Model *model, const char *name, Error *err) {
    int output, last = model_find_node(model, name);
    if (parse_choice(name, OUTPUT_CHOICES, &output, err) && model->outputs[output] >= 0)
        last = model->outputs[output];
    if (last < 0 && strcmp(name, "none") != 0)
        return FAIL(err, "freeze: no node or output is named \"%s\"; see crnn-model info", name);
    for (int i = 0; i < model->node_count; i++)
        model->nodes[i].frozen = i == last;
    for (int i = last; i > 0; i--)
        for (int k = 0; model->nodes[i].frozen && k < model->nodes[i].input_count; k++)
            model->nodes[model->nodes[i].inputs[k]].frozen = true;
    model->nodes[0].frozen = false; // the input
    return true;
}

// Whether the recipe's losses have outputs to work on.
static bool check_outputs(const Model *model, const Recipe *recipe, Error *err) {
    for (int output = OUTPUT_FRAMES; output <= OUTPUT_EXTRA; output++)
        if (model->outputs[output] >= 0 && model->nodes[model->outputs[output]].frozen)
            return FAIL(err, "the output \"%s\" is frozen; freeze only what comes before it",
                        choice_name(OUTPUT_CHOICES, output).text);
    if (model->pooling == POOLING_ATTENTION && model->outputs[OUTPUT_ATTENTION] < 0)
        return FAIL(err, "the model has no attention output; choose another pooling");
    int embedding = model->outputs[OUTPUT_EMBEDDING];
    if (recipe->regulariser != REGULARISER_NONE &&
        (embedding < 0 || model->nodes[embedding].frozen))
        return FAIL(err, "the regulariser needs an embedding that is not frozen; give --reg none");
    return true;
}

Model *setup_model(Recipe *recipe, const Dataset *dataset, const Model *base, Random random,
                   Error *err) {
    if (recipe->freeze && !base) {
        error_set(err, "freeze: only a trained model has weights to keep; give --from");
        return NULL;
    }
    if (recipe->dynamic_temperature != UNSET && recipe->dynamic_kernels == UNSET) {
        error_set(err, "dynamic-temperature: it needs dynamic-kernels");
        return NULL;
    }
    settle_recipe(recipe, dataset, base);
    bool grafted = recipe->architecture == UNSET;
    Blueprint blueprint = {.architecture = grafted ? ARCHITECTURE_CRNN : recipe->architecture,
                           .dropout = grafted ? 0 : recipe->dropout,
                           .cnn_head = recipe->tag_consistency > 0,
                           .discriminator = recipe->domain_weight > 0,
                           .extra_width = recipe->extra_weight > 0 ? dataset->extra_width : 0,
                           .width = MAX(recipe->width, 0),
                           .bases = MAX(recipe->dynamic_kernels, 0),
                           .temperature = recipe->dynamic_temperature};
    const FrontEnd *front_end = &dataset->training.front_end;
    Model *model = grafted ? model_for_inference(base, err)
                           : model_create(&blueprint, front_end, &dataset->classes, err);
    if (!model)
        return NULL;
    model->scaling = (Scaling){recipe->scaling, recipe->scaling_offset, recipe->scaling_range};
    model->fill_window = recipe->fill_window;
    model->pooling = recipe->pooling;
    model->window = 1 + (int)fmin(recipe->window * front_end->rate / front_end->hop, 1e9);
    model->causal |= recipe->look_ahead != UNSET;
    model->min_window = fitting_min_window(dataset, model, base);
    bool ok = !grafted || graft(model, &blueprint, &dataset->classes, recipe->dropout, err);
    if (ok && recipe->look_ahead != UNSET)
        ok = model_make_causal(model, recipe->look_ahead, err) || FAIL_IN(err, "look-ahead");
    ok = ok && (!recipe->freeze || freeze_up_to(model, recipe->freeze, err));
    ok = ok && check_outputs(model, recipe, err) && model_lay_out(model, err);
    ok = ok && initialise(model, recipe, random, err);
    if (ok && (!base || inherit_values(model, base, err)))
        return model;
    model_free(model);
    return NULL;
}
