// Distillation: another model's posteriors as the frame labels of clips.
#pragma once

#include "base/options.h"
#include "train/corpus.h"

// Zero-initialise it. Free it even after a failure.
typedef struct {
    const char *path; // of the first stream, for messages
    Names classes;    // after the class map
    Names names;
    SoftLabels *clips; // one per name; the columns are `classes`
    size_t capacity;
    int64_t failed; // inputs of earlier stages
} SoftTargets;

// Reads posterior streams of one model. `map_path` is a class map, or NULL; a class with several
// sources takes the highest of them.
bool soft_targets_read(SoftTargets *targets, const TextList *paths, const char *map_path,
                       Error *err);
// Each name's clip in the corpus, or -1, in an array that the caller frees. A name that matches no
// clip is added to *missing, or is an error if that is NULL.
int *soft_targets_match(const SoftTargets *targets, const Corpus *corpus, int *missing, Error *err);
// Makes each named clip that has no events a strong one, with soft labels for `classes`. A clip
// with tags gets 0 in its other classes. `missing` is as above.
bool soft_targets_apply(const SoftTargets *targets, const Names *classes, Corpus *corpus,
                        int *missing, Error *err);
void soft_targets_free(SoftTargets *targets);
