// Ties the names in a label file to the clips and classes at hand.
#pragma once

#include "labels/labels.h"

// The index of the class of that name; else of the only one that differs from it just in letter
// case, in blanks for underscores or in a final full stop; else -1.
int class_find(const Names *classes, const char *name);
// Adds the labels' classes that class_find does not find, in byte order.
bool labels_add_classes(const Labels *labels, Names *classes, Error *err);

// For each of `names`, its index in `clips` or -1; the caller frees that. A clip is matched
// by its name, else without the extension, the folders or the letter case. Ambiguity is an error
// that sets *culprit to the name's index.
int *match_clips(const Names *names, const Names *clips, int *culprit, Error *err);
// The same for labels->clips, with file and line in the message.
int *labels_match_clips(const Labels *labels, const Names *clips, Error *err);

// Labels in terms of the caller's clips and classes.
typedef struct {
    Event *events; // by clip, class, onset, offset
    size_t *first; // clip i has the events from first[i] up to first[i + 1]
    bool *named;   // per clip: the file names it, with or without events
    int missing;   // names in the file that match no clip
} ClipLabels;

// A class that matches none is an error, and so is a clip unless `allow_missing`. Free `bound`
// even after a failure.
bool labels_bind(const Labels *labels, const Names *clips, const Names *classes, bool allow_missing,
                 ClipLabels *bound, Error *err);
void clip_labels_free(ClipLabels *bound);

// For qsort: by clip, class, onset, offset.
int compare_events(const void *a, const void *b);
