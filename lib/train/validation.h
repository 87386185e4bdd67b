// Scores a model on held-out clips, as crnn-fwd, posterior-smooth and psds-score would.
#pragma once

#include "base/pool.h"
#include "train/dataset.h"
#include "train/history.h"

// Fails if the clips cannot give the score that the recipe selects by.
bool validation_check(const ClipList *clips, const Recipe *recipe, Error *err);
// Tags are scored on the weak clips and the rest on the strong ones; a score without any is NAN.
bool validation_score(Model *model, const ClipList *clips, Pool *pool, float scores[SCORE_COUNT],
                      Error *err);
// Higher is better. `select` is SELECT_*.
double validation_merit(const float scores[SCORE_COUNT], int select);
