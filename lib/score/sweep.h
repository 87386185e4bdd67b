// One class's ROC from its frame scores.
#pragma once

#include "score/posteriors.h"
#include "score/roc.h"

// Every distinct score is a threshold, and overlaps are compared to 6 decimals, as in
// sed_scores_eval. Unless `for_resampling`, points past the last within max_efpr are dropped.
bool roc_sweep(Roc *const *rocs, const References *references, int label,
               const Posteriors *posteriors, int column, const PsdsSetting *settings,
               int setting_count, bool for_resampling, Error *err);

// The thresholds (i + 1/2) / count, each scored like an event list. `rocs` has one per setting.
bool roc_grid(Roc *const *rocs, const References *references, const Posteriors *posteriors,
              int label, const PsdsSetting *settings, int setting_count, int count, Error *err);

static inline double grid_threshold(int i, int count) {
    return (2 * i + 1) / (2.0 * count);
}
