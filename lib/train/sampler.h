// Which windows of which clips make up each step's batch. A finite kind of data is gone through in
// shuffled epochs, in which a long clip comes once for each window that it holds.
#pragma once

#include "base/random.h"
#include "train/dataset.h"

typedef struct {
    const Clip *clip;
    int kind;      // DATA_*: what it is used as
    int64_t first; // input frame
} Pick;

typedef struct {
    struct Window {
        int clip, number;
    } * windows;
    size_t *shuffled, count;
    int64_t epoch; // that `shuffled` is for
} EpochOrder;

typedef struct {
    const Dataset *dataset;
    int window;
    Random random;
    int counts[DATA_KINDS], total; // clips per batch
    double endless_share;          // of the strong ones
    EpochOrder epoch_orders[DATA_KINDS];
} Sampler;

// A kind of data that is missing drops out of the batch. Free it even after a failure.
bool sampler_init(Sampler *sampler, const Dataset *dataset, const Recipe *recipe, int window,
                  Random random, Error *err);
void sampler_free(Sampler *sampler);

// How many scenes the step takes from the endless source.
int sampler_scenes(const Sampler *sampler, int64_t step);
// Fills `total` picks, by kind, with those scenes first. They must have been waited for.
void sampler_pick(Sampler *sampler, int64_t step, Pick *picks);
// The same for a later step, with empty clips in place of its scenes.
void sampler_foresee(Sampler *sampler, int64_t step, Pick *picks);

// Fills `order` with the numbers below `count`, in random order.
void shuffle(size_t *order, size_t count, Random random);
