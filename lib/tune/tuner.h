// Chooses post-processing settings from posteriors and references; see posterior-tune(1).
#pragma once

#include <stdio.h>

#include "tune/objective.h"

typedef struct {
    int method;             // SMOOTH_*
    int metric;             // METRIC_*, by which the smoothing is chosen
    int threshold_metric;   // an F1, by which the decisions are
    const ClipLabels *weak; // the tags that METRIC_TAG goes by
    bool overall;           // one setting for all classes
    bool refine;            // hysteresis, merge gap and minimum duration too
    double tag_gate;
    Criteria criteria;
    FILE *scan; // if not NULL, gets a table of every smoothing and threshold tried
} Tuning;

// Fills in `settings` [class]. A class without references or tags gets the usual ones.
bool tune(const Posteriors *posteriors, const References *references, const Tuning *tuning,
          Pool *pool, ClassSettings *settings, Error *err);
