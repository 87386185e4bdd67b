// A run's losses and validation scores, step by step, as a table and as curves.
#pragma once

#include <stdio.h>

#include "train/objective.h"

#define HISTORY_HEADER_START "step\trate\tloss"

// As the scorer names them.
#define SCORE_NAMES "psds1|psds2|collar_f1|intersection_f1|tag_f1"
enum { SCORE_PSDS1, SCORE_PSDS2, SCORE_COLLAR, SCORE_INTERSECTION, SCORE_TAG, SCORE_COUNT };

// Checkpoints hold these as they are.
typedef struct {
    float rate, loss;
    float terms[TERM_COUNT];
    float scores[SCORE_COUNT]; // NAN where there was no validation
} Entry;

// Zero-initialise it.
typedef struct {
    Entry *entries;
    size_t count, capacity;
} History;

// The mean loss and terms of the last `steps` steps, or of all if there are fewer. It needs one.
Entry history_recent(const History *history, size_t steps);

void history_print_header(FILE *out);
void history_print_entry(FILE *out, const History *history, size_t index);
bool history_draw(const History *history, const char *path, Error *err);
