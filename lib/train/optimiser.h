// Adam or Muon for the student, and the moving average that makes the teacher.
#pragma once

#include "base/pool.h"
#include "modelfile/model.h"
#include "train/recipe.h"

// The arrays are laid out like the models' first trained_count values.
typedef struct {
    Model *student, *teacher;
    float *gradient, *mean, *square; // Muon keeps its momentum in `mean`
    float *scratch;                  // three times as long
} Optimiser;

// Borrows the models. Free it even after a failure.
bool optimiser_init(Optimiser *optimiser, Model *student, Model *teacher, Error *err);
void optimiser_free(Optimiser *optimiser);

// Applies `gradient` as step `step`. The nodes behind a reversed gradient get the discriminator's
// rate. False if a value is no longer finite.
bool optimiser_step(const Optimiser *optimiser, const Recipe *recipe, long long step, Pool *pool);
