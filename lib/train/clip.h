// A recording to learn from: where its features lie, and what is known about it.
#pragma once

#include <sys/stat.h>

#include "labels/labels.h"
#include "stream/record.h"
#include "train/example.h"

// A file that holds features. One with a name is opened for each read, so that there may be
// thousands, and must stay as it was.
typedef struct FeatureFile {
    char *name;
    int fd; // or -1
    struct stat info;
    struct FeatureFile *next;
} FeatureFile;

// A run of frames in a feature file.
typedef struct {
    int64_t first_frame, offset;
} Block;

// Zero-initialise it.
typedef struct {
    const char *name; // borrowed
    int64_t frames;
    double duration;
    int kind;      // DATA_*
    int domain;    // DOMAIN_*
    Event *events; // a weak clip's have no times
    int event_count;
    SoftLabels soft; // if it has values, they are a strong clip's labels, in place of events
    SoftLabels extras[MAX_EXTRA_MODELS]; // targets of the extra outputs, where they have values

    const FeatureFile *file; // or NULL, and then the features are in `values`
    Block *blocks;
    size_t block_count, block_capacity;
    float *values;
    size_t value_capacity;
    uint64_t hash; // of the features
} Clip;

void clip_free(Clip *clip);

// Takes the labels that a stream gives. `label_index` numbers a class, or fails with -1.
typedef int LabelIndex(void *context, const char *label, Error *err);
bool clip_take_labels(Clip *clip, const ClipStart *start, LabelIndex *label_index, void *context,
                      Error *err);
// Counts and hashes more frames, which the caller stores.
void clip_add_frames(Clip *clip, const float *values, int frames, int bands);
// Identifies the features and the labels.
uint64_t clip_fingerprint(const Clip *clip, uint64_t seed);

bool clip_read(const Clip *clip, int64_t first, int frames, int bands, float *out, Error *err);
// Has the system fetch a window from the disk, without waiting for it.
void clip_read_ahead(const Clip *clip, int64_t first, const Geometry *geometry);
// A window of the clip from frame `first`, padded, with what a clip of `kind` may know.
bool clip_crop(const Clip *clip, int kind, int64_t first, const Geometry *geometry,
               Example *example, Error *err);
