// The features of all that is learned from, about four rows to a second, in segments.
#pragma once

#include "base/pool.h"
#include "learn/examples.h"
#include "learn/features.h"

typedef enum {
    SOURCE_EXAMPLE,
    SOURCE_AUGMENTED, // a changed copy of an example
    SOURCE_NOISE,     // a generated counter-example
    SOURCE_STORED,    // a counter-example that came with the model
} Source;

typedef struct {
    Source source;
    const Example *example; // NULL for the last two sources
    int first, count;       // its rows
    int fold;
} Segment;

typedef struct {
    Features features;
    // A row is the features, then the base's highest score for each old class since the last row:
    // logits, or posteriors if the base gives no logits.
    int stride;
    bool has_logits;
    double period; // seconds from row to row
    float *values; // [count][stride]
    float *levels; // [count]: dB
    int count;
    Segment *segments;
    int segment_count;
    float *probe; // [stride]: the row of one fixed sound, by which a base is recognised
    size_t capacity, level_capacity, segment_capacity;
} Rows;

// Runs the model, which has its features added, over the examples, and with `augmented` over
// changed copies of them and over noise too. Free `rows` even after a failure.
bool rows_extract(Rows *rows, const Model *model, const Features *features, const Header *input,
                  const Examples *examples, bool augmented, Pool *pool, Error *err);
// Adds a segment of one row, from its first `count` values: the features and some scores.
bool rows_add_stored(Rows *rows, const float *values, int count, Error *err);
void rows_free(Rows *rows);

static inline float *row_features(const Rows *rows, int row) {
    return rows->values + (size_t)row * rows->stride;
}

// The base's score for an old class, as a logit.
float row_logit(const Rows *rows, int row, int class);
