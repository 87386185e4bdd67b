// A whole training run: from files to a model, with checkpoints, validation and a log.
#pragma once

#include "train/dataset.h"

// The paths after `output` may be NULL.
typedef struct {
    DataFiles data;
    const char *output;
    const char *teacher, *from, *checkpoint, *log, *curves;
    double checkpoint_seconds;
    long long stop_after; // steps; negative for no such stop
    bool restart;
    int threads;
    void (*on_start)(void); // called before the first step, from when a stop is worth deferring
} TrainJob;

// Goes on from the checkpoint if there is one. An interrupt (see base/interrupt.h) leaves a
// checkpoint and fails. The recipe's unset keys are filled in.
bool train_run(const TrainJob *job, Recipe *recipe, Error *err);
