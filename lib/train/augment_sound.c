// Changes to a clip's spectrum that leave its labels alone.
#include <math.h>

#include "base/memory.h"
#include "kernel/training.h"
#include "train/augment.h"

enum {
    NOISE_STARTS = 1 << 15,
    FEWEST_FILTER_BANDS = 3, // FilterAugment's
    MOST_FILTER_BANDS = 5,
    NARROWEST_FILTER_BAND = 6,
};

// A band limit reaches at most this far into the mel axis, and falls by this many dB over all of
// it.
static const double LOW_CUT_REACH = 0.15, HIGH_CUT_REACH = 0.3;
static const double GENTLEST_CUT_DB = 100, STEEPEST_CUT_DB = 400;

float *noise_table_create(Random random, int bands, Error *err) {
    float *table = allocate_floats(NOISE_STARTS + bands, err);
    for (int i = 0; table && i < NOISE_STARTS + bands; i++)
        table[i] = (float)random_normal(&random);
    return table;
}

// FilterAugment: a gain at each of a few edges, and straight lines between them.
static void add_filter(double largest_db, Random *random, int bands, float *gains) {
    int pieces = FEWEST_FILTER_BANDS +
                 (int)random_below(random, MOST_FILTER_BANDS - FEWEST_FILTER_BANDS + 1);
    pieces = MAX(1, MIN(pieces, bands / NARROWEST_FILTER_BAND));
    double slack = bands - pieces * NARROWEST_FILTER_BAND, used = 0;
    double from = random_uniform(random, -largest_db, largest_db);
    for (int piece = 1, first = 0; piece <= pieces; piece++) {
        // The least of the remaining edges, which are uniform over the remaining slack.
        if (piece < pieces)
            used +=
                (slack - used) * (1 - pow(random_uniform(random, 0, 1), 1.0 / (pieces - piece)));
        int end = piece < pieces ? piece * NARROWEST_FILTER_BAND + (int)used : bands;
        double to = random_uniform(random, -largest_db, largest_db);
        for (int band = first; band < end; band++)
            gains[band] += (float)(from + (to - from) * (band - first) / (end - first));
        first = end;
        from = to;
    }
}

// What another microphone does: a level, a tilt, and the loss of the lowest or the highest bands.
static void draw_channel(const Recipe *recipe, Random *random, int bands, float *gains) {
    double level = random_uniform(random, -recipe->gain, recipe->gain);
    double tilt = random_uniform(random, -recipe->tilt, recipe->tilt), low = 0, high = 1;
    if (random_uniform(random, 0, 1) < recipe->band_limit)
        low = random_uniform(random, 0, LOW_CUT_REACH);
    if (random_uniform(random, 0, 1) < recipe->band_limit)
        high = 1 - random_uniform(random, 0, HIGH_CUT_REACH);
    double cut = random_uniform(random, GENTLEST_CUT_DB, STEEPEST_CUT_DB);
    for (int band = 0; band < bands; band++) {
        double at = (band + 0.5) / bands, outside = fmax(0, fmax(low - at, at - high));
        gains[band] = (float)(level + tilt * (at - 0.5) - cut * outside);
    }
}

static void mask_bands(const Recipe *recipe, const Geometry *geometry, const Example *example,
                       Random *random, float *features) {
    size_t bands = geometry->front_end->bands;
    float level = example_level(geometry, example);
    for (int mask = 0; mask < recipe->band_masks; mask++) {
        size_t width = random_below(random, MIN((size_t)recipe->band_mask, bands / 2) + 1);
        size_t first = random_below(random, bands - width + 1);
        for (int frame = 0; frame < example->frames; frame++)
            for (size_t band = first; band < first + width; band++)
                features[frame * bands + band] = level;
    }
}

void augment_sound(const Recipe *recipe, const Geometry *geometry, const Example *example,
                   const float *noise_table, Random random, float *gains, float *out) {
    const FrontEnd *front_end = geometry->front_end;
    size_t bands = front_end->bands;
    draw_channel(recipe, &random, front_end->bands, gains);
    if (recipe->filter > 0)
        add_filter(recipe->filter, &random, front_end->bands, gains);

    bool in_db = front_end->logarithm == LOGARITHM_DB;
    double per_db = frontend_value_per_db(front_end);
    for (size_t band = 0; band < bands; band++)
        gains[band] *= (float)per_db;

    const TrainingKernels *kernels = KERNELS(training_kernels);
    Colouring colouring = {gains, noise_table ? (float)(recipe->noise * per_db) : 0,
                           frontend_silence(front_end),
                           in_db ? (float)front_end->ceiling_db : INFINITY};
    for (size_t at = 0; at < example->frames * bands; at += bands) {
        const float *noise =
            noise_table ? noise_table + random_below(&random, NOISE_STARTS) : gains;
        kernels->colour(&colouring, example->features + at, noise, bands, out + at);
    }
    if (recipe->band_masks > 0)
        mask_bands(recipe, geometry, example, &random, out);
}
