#include "train/recipe.h"

#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "modelfile/architectures.h"
#include "nn/network.h"

Recipe recipe_default(void) {
    return (Recipe){
        .architecture = UNSET,
        .width = UNSET,
        .dynamic_kernels = UNSET,
        .dynamic_temperature = UNSET,
        .scaling = UNSET,
        .fill_window = UNSET,
        .pooling = UNSET,
        .dropout = UNSET,
        .scaling_offset = UNSET,
        .scaling_range = UNSET,
        .window = UNSET,
        .look_ahead = UNSET,
        .init_gain = 3,
        .prior = 0.1,
        .steps = 2000,
        .seed = 1,
        .batch_text = "8,4,4",
        .place_randomly = true,
        .endless_share = 0.5,
        .rate = 1e-3,
        .warmup_share = 0.1,
        .decay = DECAY_COSINE,
        .final_rate = 0.02,
        .norm_momentum = 0.1,
        .consistency = 2,
        .ramp_share = 0.5,
        .teacher_share = 0.0424,
        .strong_tags = true,
        .gamma = UNSET,
        .tbfl_k = 1000,
        .tbfl_beta = 0.99,
        .alphas = {UNSET, UNSET, UNSET},
        .reg_weight = UNSET,
        .domain_rate = 1e-3,
        .domain_weighted = true,
        .extra_weight = 0.3,
        .mixup = 0.5,
        .mixup_alpha = 0.2,
        .shift = 1,
        .time_mask = 0.5,
        .band_mask = 12,
        .gain = 6,
        .filter = 4,
        .median = 0.448,
        .median_share = 0.3333,
        .median_limit = 0.448,
        .validations = 20,
    };
}

void recipe_free(Recipe *recipe) {
    names_free(&recipe->texts);
    names_free(&recipe->files);
}

#define REAL(name, ...) OPTION_REAL(0, name, __VA_ARGS__)
#define COUNT(name, ...) OPTION_INT(0, name, "N", __VA_ARGS__)
#define CHOICE(name, ...) OPTION_CHOICE(0, name, __VA_ARGS__)
#define SWITCH(name, ...) CHOICE(name, "no|yes", __VA_ARGS__)

void recipe_options(Recipe *r, Option *table) {
    const Option options[] = {
        OPTION_WIDE(0, "steps", "N", &r->steps, 0, 1e7,
                    "number of optimiser steps (default: 2000)"),
        OPTION_WIDE(0, "seed", "N", &r->seed, 0, 9e15, "seed of every random draw (default: 1)"),
        OPTION_TEXT(0, "batch", "S,W,U", &r->batch_text,
                    "strong, weak and unlabelled clips per step (default: 8,4,4)"),
        CHOICE("precision", PRECISION_CHOICES, &r->precision,
               "fast trains the convolutions in bf16 where the CPU has it (default: fp32)"),
        SWITCH("weak-as-unlabelled", &r->weak_as_unlabelled,
               "also use the weak clips as unlabelled ones (default: no)"),
        REAL(
            "endless-share", "X", &r->endless_share, 0, 1,
            "share of the strong clips that an endless source gives, beside stored ones (default: 0.5)"),
        SWITCH("place-randomly", &r->place_randomly,
               "put a short clip anywhere in the window, not at its start (default: yes)"),

        CHOICE("architecture", ARCHITECTURE_CHOICES, &r->architecture,
               "the network to train (default: crnn, or that of --from)"),
        COUNT("width", &r->width, 16, 1024,
              "channels of the widest convolutions and the GRUs, a multiple of 16 (default: 128)"),
        COUNT(
            "dynamic-kernels", &r->dynamic_kernels, 1, 16,
            "basis kernels of frequency-dynamic convolutions; 1 is plain convolution (default: 1)"),
        REAL("dynamic-temperature", "T", &r->dynamic_temperature, 0.01, 1000,
             "temperature of the softmax that weighs those basis kernels (default: 31)"),
        REAL(
            "look-ahead", "SECONDS", &r->look_ahead, 0, 60,
            "train a causal network, for live use, that hears at most this far past a frame's end"),
        OPTION_TEXT(
            0, "freeze", "NODE", &r->freeze,
            "with --from, keep this node or output, such as embedding, and all that it depends on as they are"),
        REAL("dropout", "X", &r->dropout, 0, 0.95,
             "share of activations that dropout sets to zero (default: 0.2)"),
        CHOICE("scaling", SCALING_CHOICES, &r->scaling,
               "how a window's features are scaled for the network (default: level)"),
        REAL("scaling-offset", "DB", &r->scaling_offset, -200, 200,
             "the level that the fixed and level scalings map to 0 (default: -20)"),
        REAL("scaling-range", "DB", &r->scaling_range, 1, 1000,
             "the range in dB that those scalings map to 1 (default: 20)"),
        REAL("window", "SECONDS", &r->window, 0.1, 600,
             "length of the crops that are trained on (default: the longest clip, from 2 to 10)"),
        SWITCH("fill-window", &r->fill_window,
               "fill a short clip up to the window with silence, in inference too (default: no)"),
        CHOICE("pooling", POOLING_CHOICES, &r->pooling,
               "how frame scores are pooled into clip tags (default: attention)"),
        REAL("init-gain", "X", &r->init_gain, 0.01, 100,
             "factor on PyTorch's initial weights (default: 3)"),
        REAL("prior", "X", &r->prior, 1e-6, 0.5,
             "the posterior that new outputs start at (default: 0.1)"),

        CHOICE("optimiser", "adam|muon", &r->optimiser,
               "optimiser of the hidden weight matrices; the rest take Adam (default: adam)"),
        REAL("rate", "X", &r->rate, 0, 1e30, "peak learning rate (default: 0.001)"),
        REAL("warmup", "SHARE", &r->warmup_share, 0, 1,
             "share of the steps over which the learning rate rises to its peak (default: 0.1)"),
        CHOICE("decay", "none|cosine|linear", &r->decay,
               "how the learning rate falls after the warm-up (default: cosine)"),
        REAL("final-rate", "X", &r->final_rate, 0, 1,
             "the last step's learning rate as a share of the peak (default: 0.02)"),
        REAL("weight-decay", "X", &r->weight_decay, 0, 10,
             "decoupled weight decay, as in AdamW (default: 0)"),
        REAL("norm-momentum", "X", &r->norm_momentum, 0, 1,
             "momentum of batch norm's running statistics (default: 0.1)"),

        REAL("consistency", "X", &r->consistency, 0, 1e6,
             "weight of the loss between the student's and the teacher's outputs (default: 2)"),
        REAL("ramp", "SHARE", &r->ramp_share, 0, 1,
             "share of the steps over which the consistency weight rises (default: 0.5)"),
        REAL("teacher-memory", "SHARE", &r->teacher_share, 0, 1,
             "share of the steps that the teacher's moving average spans (default: 0.0424)"),
        CHOICE("save", "student|teacher", &r->save,
               "the network to validate and save (default: student)"),

        CHOICE(
            "loss", "bce|tbfl", &r->loss,
            "classification loss: binary cross-entropy or time-balanced focal loss (default: bce)"),
        REAL("gamma", "X", &r->gamma, 0, 10,
             "the focal loss's exponent (default: 2, or 1 with --reg mpr)"),
        REAL(
            "tbfl-k", "X", &r->tbfl_k, 0, 1e12,
            "factor k on a class's share of the event time, in the focal loss's class weights (default: 1000)"),
        REAL("tbfl-beta", "X", &r->tbfl_beta, 0, 0.999999,
             "base beta of the focal loss's class weights (default: 0.99)"),
        SWITCH("strong-tags", &r->strong_tags,
               "train clip tags on strong clips too (default: yes)"),
        CHOICE("reg", "none|tcl|mpr", &r->regulariser,
               "regulariser of the frame embeddings (default: none)"),
        REAL(
            "reg-weight", "X", &r->reg_weight, 0, 1e6,
            "factor on all three alphas (default: 30 for MPR, but 1 for TCL or if an alpha is given)"),
        REAL("alpha1", "X", &r->alphas[0], 0, 1e6,
             "the regulariser's weight at event edges (default: the MPR paper's; TCL's alpha2)"),
        REAL("alpha2", "X", &r->alphas[1], 0, 1e6,
             "the regulariser's weight between event edges (default: the MPR paper's)"),
        REAL("alpha3", "X", &r->alphas[2], 0, 1e6,
             "MPR's weight within events (default: the MPR paper's)"),
        CHOICE("event-frames", "one|any", &r->event_any,
               "how many classes may be active in the frames that alpha3 weighs (default: one)"),

        REAL("tag-consistency", "X", &r->tag_consistency, 0, 1e6,
             "weight of the loss that ties a tagging head on the CNN to the main one (default: 0)"),
        REAL("domain-weight", "X", &r->domain_weight, 0, 1e6,
             "weight of the domain discriminator's loss (default: 0)"),
        REAL("domain-rate", "X", &r->domain_rate, 0, 1e30,
             "the domain discriminator's peak learning rate (default: 0.001)"),
        SWITCH(
            "domain-weighted", &r->domain_weighted,
            "weigh each frame's domain loss by the student's distance from the teacher (default: yes)"),
        REAL("extra-weight", "X", &r->extra_weight, 0, 1e6,
             "weight of the loss of the outputs that learn from --extra (default: 0.3)"),

        REAL("mixup", "X", &r->mixup, 0, 1, "share of the batches that get mixup (default: 0.5)"),
        REAL("mixup-alpha", "X", &r->mixup_alpha, 0.01, 4,
             "mixup weights are drawn from Beta(X, X) (default: 0.2)"),
        CHOICE(
            "mixup-over", "groups|all", &r->mixup_over,
            "mix clips within each kind of label, or across all with pseudo-labels (default: groups)"),
        REAL("shift", "SECONDS", &r->shift, 0, 600,
             "largest circular shift of a clip in time (default: 1)"),
        REAL("warp", "SECONDS", &r->warp, 0, 600, "largest time warp of a clip (default: 0)"),
        COUNT("time-masks", &r->time_masks, 0, 64, "masked spans of time per clip (default: 0)"),
        REAL("time-mask", "SECONDS", &r->time_mask, 0, 600,
             "longest masked span of time (default: 0.5)"),
        COUNT("band-masks", &r->band_masks, 0, 64,
              "masked runs of mel bands per clip (default: 0)"),
        COUNT("band-mask", &r->band_mask, 0, 4096, "most bands in a masked run (default: 12)"),
        REAL("gain", "DB", &r->gain, 0, 100,
             "largest random change of a clip's level (default: 6)"),
        REAL("tilt", "DB", &r->tilt, 0, 100, "largest random tilt across the bands (default: 0)"),
        REAL("band-limit", "X", &r->band_limit, 0, 1,
             "chance that a clip loses its lowest bands, and likewise its highest (default: 0)"),
        REAL("filter", "DB", &r->filter, 0, 100, "FilterAugment's largest gain (default: 4)"),
        REAL("noise", "DB", &r->noise, 0, 100,
             "standard deviation of Gaussian noise on the features (default: 0)"),
        CHOICE("noise-to", "both|either", &r->noise_to,
               "whether both student and teacher get the noise, or one at random (default: both)"),

        REAL("median-share", "X", &r->median_share, 0, 1,
             "a class's median filter as a share of its events' mean duration (default: 0.3333)"),
        REAL("median-limit", "SECONDS", &r->median_limit, 0, 60,
             "longest median filter that event durations may give (default: 0.448)"),
        REAL("median", "SECONDS", &r->median, 0, 60,
             "median filter of a class that has no strong labels (default: 0.448)"),
        REAL("tag-gate", "X", &r->tag_gate, 0, 1,
             "the model's profile drops a class where its clip tag is below X (default: 0)"),

        REAL("hold-out", "X", &r->hold_out, 0, 0.9,
             "share of the weak clips kept for validation (default: 0)"),
        COUNT("validations", &r->validations, 1, 1000000,
              "how many times the run validates (default: 20)"),
        CHOICE("select", "f1|psds1|psds2|collar|last", &r->select,
               "the validation score that picks the saved model (default: f1)"),
        {0},
    };
    memcpy(table, options, sizeof options);
}

static bool read_batch(Recipe *recipe, Error *err) {
    const char *field = recipe->batch_text;
    for (int kind = 0; kind < DATA_KINDS; kind++) {
        char digits[16];
        size_t length = strcspn(field, ",");
        if (length >= sizeof digits || (field[length] == ',') != (kind < DATA_KINDS - 1))
            return FAIL(err, "\"%s\" is not three counts, as in 12,12,24", recipe->batch_text);
        snprintf(digits, sizeof digits, "%.*s", (int)length, field);
        long long count;
        if (!parse_integer(digits, 0, MAX_BATCH, &count, err))
            return false;
        recipe->batch[kind] = (int)count;
        field += length + 1;
    }
    return recipe->batch[DATA_STRONG] + recipe->batch[DATA_WEAK] > 0 ||
           FAIL(err, "it needs a strong or a weak clip");
}

bool recipe_complete(Recipe *recipe, Error *err) {
    // By loss and regulariser. The alphas are from section 4.2.4 of the MPR paper, but for TCL's
    // alpha1, which must be no larger than alpha2 for the term to stay non-negative.
    static const struct {
        double alphas[3], weight;
    } defaults[2][3] = {{{{0}, 1}, {{0.03, 0.03}, 1}, {{0.003, 0.001, 0.001}, 30}},
                        {{{0}, 1}, {{0.0001, 0.0001}, 1}, {{0.001, 0.0001, 0.0003}, 30}}};
    double weight = defaults[recipe->loss][recipe->regulariser].weight;
    for (int i = 0; i < 3; i++)
        if (recipe->alphas[i] == UNSET)
            recipe->alphas[i] = defaults[recipe->loss][recipe->regulariser].alphas[i];
        else
            weight = 1; // the default weight is for the default alphas
    if (recipe->reg_weight == UNSET)
        recipe->reg_weight = weight;
    if (recipe->gamma == UNSET)
        recipe->gamma = recipe->regulariser == REGULARISER_MPR ? 1 : 2;
    return read_batch(recipe, err) || FAIL_IN(err, "batch");
}
