// One or more models that score a window of log-mel frames together, by the mean of their scores.
#pragma once

#include "base/options.h"
#include "nn/network.h"
#include "nn/windows.h"

enum { POOLING_AS_TRAINED = -1, PRECISION_OF_MODEL = -1 };

typedef struct {
    int precision; // PRECISION_*
    int pooling;   // POOLING_*
    double temperature;
    bool embedding; // give the first model's embedding in place of posteriors and tags
} EnsembleOptions;

typedef struct {
    EnsembleOptions options;
    int count;
    const Model *models[MAX_REPEATS];
    Model *owned[MAX_REPEATS];
    Network *networks[MAX_REPEATS];
    int stride, width; // input frames per output frame; values in one
} Ensemble;

// The memory to score one window at a time.
typedef struct Scorer Scorer;

// The models are borrowed. They must agree in front end, classes, window and stride, and all or
// none be causal.
Ensemble *ensemble_create(const Model *const *models, int count, const EnsembleOptions *options,
                          Pool *pool, Error *err);
// The same from files, which messages name.
Ensemble *ensemble_load(const TextList *names, const EnsembleOptions *options, Pool *pool,
                        Error *err);
void ensemble_free(Ensemble *ensemble);
// The OUTPUT_* that one of its models contributes, and the POOLING_* of that one's tags.
int ensemble_output(const Ensemble *ensemble, const Model *model);
int ensemble_pooling(const Ensemble *ensemble, const Model *model);

// Not for causal models. `patches` is how many a tagger takes at once, and 1 for any other model.
Scorer *scorer_create(const Ensemble *ensemble, int patches, Pool *pool, Error *err);
void scorer_free(Scorer *scorer);
// logmel [window->frames][bands] to out [window->rows][width] and tags [width].
void scorer_run(Scorer *scorer, const float *logmel, const Window *window, float *out, float *tags);
