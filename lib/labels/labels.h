// Label files as they are written: strong labels and event lists, weak labels, and durations.
// See labels/match.h for tying them to clips and classes.
#pragma once

#include "base/names.h"

#define MAX_LABEL_SECONDS 1e9

typedef struct {
    double onset, offset; // both 0 for a weak label
    int clip, label;
} Event;

// Names in the order and spelling of the file, each with the place of its first use.
typedef struct {
    Names names;
    struct Place {
        int clip, line;
    } * places;
    size_t capacity;
} Mentions;

typedef struct {
    char *path;
    Names files;    // for a folder of label files, the path of each clip's
    Mentions clips; // also those without events
    Mentions classes;
    Event *events;
    size_t count, capacity;
    double *durations; // per clip, from labels_read_durations
    size_t duration_capacity;
} Labels;

// Each fills `labels` from scratch; free it even after a failure.
// A table with filename, onset, offset and event_label, or a folder of Audacity label files.
bool labels_read_strong(Labels *labels, const char *path, Error *err);
// A table with filename and event_labels.
bool labels_read_weak(Labels *labels, const char *path, Error *err);
// A table with filename and duration.
bool labels_read_durations(Labels *labels, const char *path, Error *err);
void labels_free(Labels *labels);

// Puts "PATH:LINE: " of a clip's or a class's first use before the message. Returns false.
bool labels_blame(const Labels *labels, const Mentions *mentions, int index, Error *err);
