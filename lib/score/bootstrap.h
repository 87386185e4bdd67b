// Confidence intervals from resampling the clips, and the paired comparison of two systems.
#pragma once

#include "score/summary.h"
#include "score/testset.h"

typedef struct {
    int resamples;
    double confidence;
    long long seed;
} Bootstrap;

// Its statistics were gathered with `for_resampling`.
typedef struct {
    const TestSet *set;
    const ClipStatistics *statistics;
} ScoredSystem;

// Summarises `first`, with NAME_low and NAME_high after each headline figure. A `second` system,
// which may be NULL, sees the same resamples, and adds NAME_versus, NAME_difference (first less
// second) with its interval, and NAME_p.
bool bootstrap_summarise(const ScoredSystem *first, const ScoredSystem *second, Bootstrap bootstrap,
                         Pool *pool, Summary *summary, Error *err);
