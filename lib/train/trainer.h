// One step of mean-teacher training.
#pragma once

#include "train/sampler.h"
#include "train/state.h"

typedef struct Trainer Trainer;

// Borrows all that it is given. The state's values must be final: resume before this.
Trainer *trainer_create(const Recipe *recipe, Sampler *sampler, State *state, Random random,
                        Pool *pool, Error *err);
void trainer_free(Trainer *trainer);

// Takes the next step, and adds it to the history. The step's scenes must have been waited for.
// After a failure the state is not fit for a checkpoint.
bool trainer_step(Trainer *trainer, Error *err);
