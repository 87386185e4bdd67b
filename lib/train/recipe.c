#include "train/recipe.h"

#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "modelfile/architectures.h"
#include "nn/network.h"

Recipe recipe_default(void) {
    return (Recipe){
        .architecture = UNSET,
        .scaling = UNSET,
        .fill_window = UNSET,
        .pooling = UNSET,
        .dropout = UNSET,
        .scaling_offset = UNSET,
        .scaling_range = UNSET,
        .window = UNSET,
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
        .domain_rate = 1e-3,
        .domain_weighted = true,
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
        OPTION_WIDE(0, "steps", "N", &r->steps, 0, 1e7, "optimiser steps (2000)"),
        OPTION_WIDE(0, "seed", "N", &r->seed, 0, 9e15, "seed of every random draw (1)"),
        OPTION_TEXT(0, "batch", "S,W,U", &r->batch_text,
                    "strong, weak and unlabelled clips per step (8,4,4)"),
        CHOICE("precision", PRECISION_CHOICES, &r->precision, "arithmetic (fp32)"),
        SWITCH("weak-as-unlabelled", &r->weak_as_unlabelled, "use weak clips twice (no)"),
        REAL("endless-share", "X", &r->endless_share, 0, 1, "of strong clips, if both exist (0.5)"),
        SWITCH("place-randomly", &r->place_randomly,
               "put short clips anywhere in the window (yes)"),

        CHOICE("architecture", ARCHITECTURE_CHOICES, &r->architecture, "network (crnn)"),
        REAL("dropout", "X", &r->dropout, 0, 0.95, "share of values dropped (0.2)"),
        CHOICE("scaling", SCALING_CHOICES, &r->scaling, "of the input (level)"),
        REAL("scaling-offset", "DB", &r->scaling_offset, -200, 200, "see sedpipe-recipe(5) (-20)"),
        REAL("scaling-range", "DB", &r->scaling_range, 1, 1000, "that is scaled to 1 (20)"),
        REAL("window", "SECONDS", &r->window, 0.1, 600, "crop length (the longest clip, 2 to 10)"),
        SWITCH("fill-window", &r->fill_window, "fill short clips up with silence (no)"),
        CHOICE("pooling", POOLING_CHOICES, &r->pooling, "of frames into tags (attention)"),
        REAL("init-gain", "X", &r->init_gain, 0.01, 100, "new weights over PyTorch's (3)"),
        REAL("prior", "X", &r->prior, 1e-6, 0.5, "the posterior that new outputs start at (0.1)"),

        CHOICE("optimiser", "adam|muon", &r->optimiser, "of the hidden matrices (adam)"),
        REAL("rate", "X", &r->rate, 0, 1e30, "Adam's peak learning rate (0.001)"),
        REAL("warmup", "SHARE", &r->warmup_share, 0, 1, "of the steps, to reach that rate (0.1)"),
        CHOICE("decay", "none|cosine|linear", &r->decay, "of the rate after that (cosine)"),
        REAL("final-rate", "X", &r->final_rate, 0, 1, "where decay ends, over the peak (0.02)"),
        REAL("weight-decay", "X", &r->weight_decay, 0, 10, "decoupled, as in AdamW (0)"),
        REAL("norm-momentum", "X", &r->norm_momentum, 0, 1, "a batch's part in statistics (0.1)"),

        REAL("consistency", "X", &r->consistency, 0, 1e6, "weight of the teacher's outputs (2)"),
        REAL("ramp", "SHARE", &r->ramp_share, 0, 1, "of the steps, to reach that weight (0.5)"),
        REAL("teacher-memory", "SHARE", &r->teacher_share, 0, 1, "of the steps averaged (0.0424)"),
        CHOICE("save", "student|teacher", &r->save, "the network to validate and save (student)"),

        CHOICE("loss", "bce|tbfl", &r->loss, "classification loss (bce)"),
        REAL("gamma", "X", &r->gamma, 0, 10, "TBFL's exponent (the paper's)"),
        REAL("tbfl-k", "X", &r->tbfl_k, 0, 1e12, "TBFL's k (1000)"),
        REAL("tbfl-beta", "X", &r->tbfl_beta, 0, 0.999999, "TBFL's beta (0.99)"),
        SWITCH("strong-tags", &r->strong_tags, "train tags on strong clips too (yes)"),
        CHOICE("reg", "none|tcl|mpr", &r->regulariser, "regulariser of the embedding (none)"),
        REAL("alpha1", "X", &r->alphas[0], 0, 1e6, "its weight at edges (the paper's)"),
        REAL("alpha2", "X", &r->alphas[1], 0, 1e6, "its weight between edges (the paper's)"),
        REAL("alpha3", "X", &r->alphas[2], 0, 1e6, "MPR's weight within events (the paper's)"),
        CHOICE("event-frames", "one|any", &r->event_any, "active classes in such frames (one)"),

        REAL("tag-consistency", "X", &r->tag_consistency, 0, 1e6, "weight of the CNN's head (0)"),
        REAL("domain-weight", "X", &r->domain_weight, 0, 1e6, "weight of the discriminator (0)"),
        REAL("domain-rate", "X", &r->domain_rate, 0, 1e30, "its peak learning rate (0.001)"),
        SWITCH("domain-weighted", &r->domain_weighted, "by the distance from the teacher (yes)"),

        REAL("mixup", "X", &r->mixup, 0, 1, "share of the batches that are mixed (0.5)"),
        REAL("mixup-alpha", "X", &r->mixup_alpha, 0.01, 4, "weights are Beta(X, X) (0.2)"),
        CHOICE("mixup-over", "groups|all", &r->mixup_over, "which clips mix (groups)"),
        REAL("shift", "SECONDS", &r->shift, 0, 600, "largest circular shift (1)"),
        REAL("warp", "SECONDS", &r->warp, 0, 600, "largest time warp (0)"),
        COUNT("time-masks", &r->time_masks, 0, 64, "masked spans per clip (0)"),
        REAL("time-mask", "SECONDS", &r->time_mask, 0, 600, "the longest such span (0.5)"),
        COUNT("band-masks", &r->band_masks, 0, 64, "masked runs of bands per clip (0)"),
        COUNT("band-mask", &r->band_mask, 0, 4096, "the widest such run (12)"),
        REAL("gain", "DB", &r->gain, 0, 100, "largest change of level (6)"),
        REAL("tilt", "DB", &r->tilt, 0, 100, "largest tilt across the bands (0)"),
        REAL("band-limit", "X", &r->band_limit, 0, 1, "chance of a low cut, and of a high cut (0)"),
        REAL("filter", "DB", &r->filter, 0, 100, "FilterAugment's largest gain (4)"),
        REAL("noise", "DB", &r->noise, 0, 100, "deviation of Gaussian noise (0)"),
        CHOICE("noise-to", "both|either", &r->noise_to, "of student and teacher (both)"),

        REAL("median-share", "X", &r->median_share, 0, 1, "of mean durations: medians (0.3333)"),
        REAL("median-limit", "SECONDS", &r->median_limit, 0, 60, "the longest of those (0.448)"),
        REAL("median", "SECONDS", &r->median, 0, 60, "the median filter otherwise (0.448)"),
        REAL("tag-gate", "X", &r->tag_gate, 0, 1, "the model's tag gate (0)"),

        REAL("hold-out", "X", &r->hold_out, 0, 0.9, "share of weak clips kept to validate (0)"),
        COUNT("validations", &r->validations, 1, 1000000, "times to validate in the run (20)"),
        CHOICE("select", "f1|psds1|psds2|collar|last", &r->select, "what picks the model (f1)"),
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
    // Section 4.2.4 of the MPR paper, by loss and regulariser.
    static const double alphas[2][3][3] = {{{0}, {0.1, 0.03}, {0.003, 0.001, 0.001}},
                                           {{0}, {0.001, 0.0001}, {0.001, 0.0001, 0.0003}}};
    for (int i = 0; i < 3; i++)
        if (recipe->alphas[i] == UNSET)
            recipe->alphas[i] = alphas[recipe->loss][recipe->regulariser][i];
    if (recipe->gamma == UNSET)
        recipe->gamma = recipe->regulariser == REGULARISER_MPR ? 1 : 2;
    return read_batch(recipe, err) || FAIL_IN(err, "batch");
}
