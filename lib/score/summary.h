// The named figures that follow from the clip statistics; see psds-score(1).
#pragma once

#include "score/statistics.h"

enum { ALL_CLASSES = -1 };

typedef struct {
    char name[48];
    int label;     // a class, or ALL_CLASSES
    double value;  // NAN where it does not apply
    bool is_count; // a whole number
    bool headline; // PSDS, F1 and average precision, which get intervals
} Figure;

// Zero-initialise it.
typedef struct {
    Figure *items;
    size_t count, capacity;
} Summary;

// Adds the figures; which ones, and their order, do not depend on the weights.
bool summarise(const ClipStatistics *statistics, Weights weights, Summary *summary, Error *err);
// Adds `figure`, with `suffix` after its name.
bool summary_add(Summary *summary, Figure figure, const char *suffix, Error *err);
// The figure over all classes, such as "psds1", "intersection_f1" or "tag_f1"; NAN if absent.
double summary_value(const Summary *summary, const char *name);
const Figure *summary_find(const Summary *summary, const char *name, int label);
void summary_free(Summary *summary);
