// Which rows a head is fitted to, and with which targets and weights.
#pragma once

#include "learn/heads.h"

typedef struct {
    int row, segment;
    enum { ROW_LOUD, ROW_FAINT, ROW_QUIET } loudness; // against the rest of its example
    float weight;
} TrainingRow;

// Picks a few thousand rows at most, segment by segment. The caller frees them.
TrainingRow *choose_rows(const Rows *rows, int *count, Error *err);

// Whether the head should respond to the segment.
bool is_positive(const Rows *rows, const Segment *segment, const Model *base, Head head);
// The mean held-out peak of a head's positive examples.
double mean_positive_peak(const Heads *heads, int head, const Rows *rows, const Model *base);
// Sets one head's targets and weights [count]. With `reweight`, held-out scores of an earlier fit
// say which rows of an example hold its sound.
void set_targets(const Heads *heads, int head, const Rows *rows, const Model *base,
                 const TrainingRow *chosen, int count, bool reweight, float *targets,
                 float *weights);
