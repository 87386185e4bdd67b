// Linear heads on the rows' features, with held-out scores from cross-validation.
//
// The features are centred, scaled and brought to length 1, so a head's score is high for what
// resembles its positive examples, and near 0 for anything else, whether or not it has met it.
#pragma once

#include "learn/rows.h"

// Added to the squared length of the standardised features before they are divided by its root.
#define LEAST_SQUARED_LENGTH 1e-6

typedef struct {
    int class;
    bool finds_false; // it finds the base's false detections of the class, not the class
} Head;

typedef struct {
    Head items[2 * MAX_TAUGHT_CLASSES];
    int count, fold_count;
    float *centre, *scale; // [features]
    float *weights;        // [count][features]
    float *held_out;       // [rows][count]: scores by heads that were fitted without the row's fold
    bool *ignored;         // [segments][count]: a stored counter-example that seems to be the class
} Heads;

// Whether the base detects the class in an example that does not hold it, by its settings.
bool is_false_alarm(const Rows *rows, const Segment *segment, const Model *base, int class);
// The logit above which the base detects an old class.
double base_threshold(const Model *base, int class);

// Fits the heads that `items` and `count` list. It sets the segments' folds, and standardises the
// rows in place. Free `heads` even after a failure.
bool heads_fit(Heads *heads, Rows *rows, const Model *base, Pool *pool, Error *err);
void heads_free(Heads *heads);

// The highest held-out score that lasts for `run` rows of the segment, or for all it has.
float held_out_peak(const Heads *heads, int head, const Segment *segment, int run);
