// Every setting that decides what a training run computes; see sedpipe-recipe(5).
#pragma once

#include "base/names.h"
#include "base/options.h"

// What is known about a clip: events with times, tags only, or nothing.
enum { DATA_STRONG, DATA_WEAK, DATA_UNLABELLED, DATA_KINDS };

enum { LOSS_BCE, LOSS_TBFL };
enum { REGULARISER_NONE, REGULARISER_TCL, REGULARISER_MPR };
enum { OPTIMISER_ADAM, OPTIMISER_MUON };
enum { DECAY_NONE, DECAY_COSINE, DECAY_LINEAR };
enum { MIX_GROUPS, MIX_ALL };
enum { NOISE_BOTH, NOISE_EITHER };
enum { SAVE_STUDENT, SAVE_TEACHER };
enum { SELECT_F1, SELECT_PSDS1, SELECT_PSDS2, SELECT_COLLAR, SELECT_LAST };

// A setting left to the starting model, the data or the other settings. As a range's lower end,
// it is out of a user's reach.
enum { UNSET = -1000 };
enum { MAX_BATCH = 1024 };

// Lengths are in seconds and levels in dB. A `share` is a fraction of the steps. The yes-or-no
// settings are choices, so that an option can turn off what a recipe turns on.
typedef struct {
    int architecture, width, dynamic_kernels, scaling, fill_window, pooling;
    double dynamic_temperature, dropout, scaling_offset, scaling_range, window, look_ahead,
        init_gain, prior;
    const char *freeze; // a node, an output or "none"; NULL leaves it to the starting model

    long long steps, seed;
    const char *batch_text;
    int batch[DATA_KINDS]; // from batch_text
    int weak_as_unlabelled, place_randomly, precision;
    double endless_share;

    double rate, warmup_share, final_rate, weight_decay, norm_momentum;
    int optimiser, decay;

    double consistency, ramp_share, teacher_share;
    int save;

    int loss, strong_tags, regulariser, event_any;
    double gamma, tbfl_k, tbfl_beta, alphas[3], reg_weight;

    double tag_consistency, domain_weight, domain_rate, extra_weight;
    int domain_weighted;

    double mixup, mixup_alpha, shift, warp, time_mask, gain, tilt, band_limit, filter, noise;
    int mixup_over, time_masks, band_masks, band_mask, noise_to;

    double median, median_share, median_limit, tag_gate;

    double hold_out;
    int validations, select;

    Names texts; // owns what recipe files have put in batch_text
    Names files; // that it was read from
} Recipe;

Recipe recipe_default(void);
void recipe_free(Recipe *recipe);

// Writes the options that set `recipe` to `table`, and a {0} after them.
void recipe_options(Recipe *recipe, Option *table);
// Applies a recipe file, except for the keys that `command` was given. `command` may be NULL.
bool recipe_read(Recipe *recipe, const char *path, const Command *command, Error *err);
// Reads the batch, and fills in the constants of the chosen losses.
bool recipe_complete(Recipe *recipe, Error *err);
// The settings as a recipe file, which the caller frees.
char *recipe_text(const Recipe *recipe, Error *err);
// The same, after a comment for each file that it was read from.
bool recipe_print(const Recipe *recipe, FILE *out, Error *err);
