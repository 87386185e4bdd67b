// Augmentation, in two stages: what changes the labels, which student and teacher share, and what
// changes only the sound, which each draws for itself.
#pragma once

#include "base/random.h"
#include "train/example.h"
#include "train/recipe.h"

// A draw from Beta(alpha, alpha).
double mixup_weight(Random *random, double alpha);

// Makes `out` from `a`, with `weight`, and `b`, with the rest; then shifts, warps and masks it in
// time. Both must be padded to the longer one. `b` is `a` for no mixup.
void augment_example(const Recipe *recipe, const Geometry *geometry, const Example *a,
                     const Example *b, double weight, Random random, Example *out);

// Gaussian noise is read from a random place in this table, which is faster than drawing it.
float *noise_table_create(Random random, int bands, Error *err);

// Writes the example's features to `out` with a gain, a filter and masked bands, and with noise
// unless `noise_table` is NULL. `gains` is scratch memory for one frame.
void augment_sound(const Recipe *recipe, const Geometry *geometry, const Example *example,
                   const float *noise_table, Random random, float *gains, float *out);
