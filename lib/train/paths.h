// The checks of a training run's files, so that a wrong path shows at once and not after hours.
#pragma once

#include "train/run.h"

// Notes the job's inputs and reserves its outputs. *checkpoint is the checkpoint's path, which the
// caller frees, or NULL if the run keeps none.
bool paths_reserve(const TrainJob *job, char **checkpoint, Error *err);
