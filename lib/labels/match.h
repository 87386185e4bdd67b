// Ties the names in a label file to the clips and classes at hand.
#pragma once

#include "labels/labels.h"

// The index of the class of that name; else of the only one that differs from it just in letter
// case, in how accents are composed, in blanks for underscores or in a final full stop; else -1.
int class_find(const Names *classes, const char *name);
// Adds the labels' classes that class_find does not find, in byte order.
bool labels_add_classes(const Labels *labels, Names *classes, Error *err);

// For each of `names`, its index in `clips` or -1; the caller frees that. A clip is matched
// by its name, else without the extension, else as the end of a longer path, else in any letter
// case. Ambiguity is an error that sets *culprit to the name's index.
int *match_clips(const Names *names, const Names *clips, int *culprit, Error *err);
// The same for labels->clips, with file and line in the message.
int *labels_match_clips(const Labels *labels, const Names *clips, Error *err);
// For messages: a clip with the same base name as `name`, or NULL.
const char *clip_in_other_folder(const char *name, const Names *clips);

// Looks for events that start after their clip ends; `durations` has one per clip. With a NULL
// `dropped` the first is an error. Otherwise they are removed and added to *dropped, and the other
// events are cut at their clip's end.
bool labels_check_onsets(Labels *labels, const Names *clips, const double *durations, int *dropped,
                         Error *err);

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
