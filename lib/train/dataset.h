// All the data of a run: clips with their labels, checked, and sorted by what they are for.
#pragma once

#include "train/corpus.h"
#include "train/recipe.h"

// Paths.
typedef struct {
    TextList strong, real_strong, weak;
} LabelLists;

typedef struct {
    char *const *streams;
    int stream_count;
    LabelLists labels;
    TextList soft_streams;  // another model's posteriors of the training clips
    const char *class_map;  // for those, or NULL
    TextList extra_streams; // other models' posteriors, for the extra outputs
    TextList valid_streams;
    LabelLists valid_labels;
    LabelOptions label_options;
    bool allow_missing;
    bool clip_events; // to their clips, where one that starts after the end is otherwise an error
    bool replace_classes; // of the starting model, by those of the labels
} DataFiles;

typedef struct {
    const Clip **items;
    int count;
    size_t capacity;
} ClipList;

// Zero-initialise it.
typedef struct {
    Corpus training, validation;
    Names classes;
    ClipList kinds[DATA_KINDS], valid;
    int extra_width;    // the classes of the extra streams
    int unseen_classes; // of the starting model, that no label names
    int late_events;    // that clipping left out
    int unnamed;        // validation clips that no label names
    int missing;        // names in label files that match no clip
    uint64_t fingerprint;
} Dataset;

// The classes are those of `base`, a model to start from or NULL, and then the labels' other ones
// in byte order. `files` must outlive the data set.
bool dataset_load(Dataset *dataset, const DataFiles *files, const Recipe *recipe, const Model *base,
                  Error *err);
// Says on stderr what was skipped or assumed.
void dataset_report(const Dataset *dataset);
void dataset_free(Dataset *dataset);
