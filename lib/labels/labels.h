// Label files as they are written: strong labels and event lists, weak labels, and durations.
// See labels/match.h for tying them to clips and classes.
#pragma once

#include "base/names.h"

#define MAX_LABEL_SECONDS 1e9

// The headings that these columns go by; see labels/table.h.
#define FILENAME_NAMES "filename|file|audio_id|audio_file|clip|path"
#define ONSET_NAMES "onset|onset_s|onset_time|start|start_time|begin|begin_time"
#define OFFSET_NAMES "offset|offset_s|offset_time|end|end_time|stop"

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

// For labels from elsewhere than a file, whose `line` is 0. Returns the clip's index, or -1.
int labels_add_clip(Labels *labels, const char *name, Error *err);
bool labels_add_event(Labels *labels, Event event, const char *class, int line, Error *err);

// Puts "PATH:LINE: " of a clip's or a class's first use before the message. Returns false.
bool labels_blame(const Labels *labels, const Mentions *mentions, int index, Error *err);
