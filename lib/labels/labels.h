// Label files as people's tools write them: events, clip tags and durations; see sedpipe-labels(5).
//
//     Labels labels;
//     bool ok = labels_read(&labels, "strong.tsv", LABELS_STRONG, NULL, &err);
//     ... labels.events[i], whose clip is labels.clips.names.items[labels.events[i].clip] ...
//     labels_free(&labels);
//
// labels/match.h ties them to the clips and classes at hand.
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "base/options.h"
#include "labels/recording.h"

#define MAX_LABEL_SECONDS 1e9
#define SOFT_LABEL_CUT 0.5
// A TSV of detections has the header of soft labels. What tells them apart is that times have three
// decimals, and that a confidence below the cut has at least these, or an exponent.
enum { FAINT_DETECTION_DECIMALS = 7 };

// The headings that these columns go by; see labels/heading.h.
#define FILENAME_NAMES                                                                             \
    "filename|begin_path|file|audio_id|audio_file|clip|path|audio_filename|file_path|audio_path|"  \
    "begin_file|fname|segment_id|in_file|sound_files|recording|recording_id|audio"
#define ONSET_NAMES                                                                                \
    "onset|begin_time|start|start_time|begin|onset_time|event_onset|t_min|t_start|time"
#define OFFSET_NAMES "offset|end_time|end|stop|stop_time|offset_time|event_offset|t_max|t_end"

typedef struct {
    double onset, offset; // both 0 for a weak label
    int clip, label;
} Event;

// Where something was read: an index into Labels.files, and a line from 1, or 0 if it has none.
typedef struct Place {
    int file, line;
} Place;

enum { PRESENCE_UNSTATED, PRESENCE_PRESENT, PRESENCE_ABSENT, PRESENCE_UNSURE };

// What else a row says about its event.
typedef struct {
    double clock;     // of the onset, in seconds since 1970-01-01T00:00:00; NAN if it has none
    float confidence; // NAN if it has none
    int presence;     // PRESENCE_*
    Place place;
} EventDetails;

// Names in the order and spelling of the file, each with the place of its first use.
typedef struct {
    Names names;
    Place *places;
    size_t capacity;
} Mentions;

typedef struct {
    char *path;
    Names files;    // for a folder, the paths of its label files
    Mentions clips; // also those without events
    Mentions classes;
    Event *events;
    EventDetails *details; // per event
    size_t count, capacity, details_capacity;
    double *durations; // per clip, for LABELS_DURATIONS
    size_t duration_capacity;
    bool are_detections;  // so a clip without events need not be among those at hand
    bool has_presence;    // a column says which events are present
    bool clip_is_guessed; // one file that names no clip, which is therefore named after the file
    size_t faint_count;   // rows that were left out for their confidence
    uint64_t digest;      // of the rows that have a confidence, those included
    // Borrowed, and optional: set it to the audio files of the clips that are to be matched.
    const AudioPaths *audio;
} Labels;

typedef enum {
    LABELS_STRONG,     // references: without absent events, and soft labels below 0.5
    LABELS_DETECTIONS, // a system's events, of any confidence, without absent ones
    LABELS_VERDICTS,   // the same, with the absent ones
    LABELS_WEAK,       // tags per clip, left out as for LABELS_STRONG
    LABELS_DURATIONS,
} LabelKind;

// The values of LABEL_READ_OPTIONS as typed; NULL for the default.
typedef struct {
    const char *columns, *min_confidence, *default_label, *label_map;
} LabelOptions;

#define LABEL_READ_OPTIONS(target)                                                                 \
    OPTION_TEXT(0, "columns", "ROLE=HEADING,...", &(target)->columns,                              \
                "name the columns of label files, as in onset=From,label=Bird"),                   \
        OPTION_TEXT(0, "min-confidence", "SCORE", &(target)->min_confidence,                       \
                    "leave out labels below this (default: 0.5 in references, else 0)"),           \
        OPTION_TEXT(0, "default-label", "CLASS", &(target)->default_label,                         \
                    "the class of events that have no label"),                                     \
        OPTION_TEXT(0, "label-map", "TABLE", &(target)->label_map,                                 \
                    "merge and rename the classes of label files")

// A failure is bad usage.
bool label_options_check(const LabelOptions *options, Error *err);

// `path` is a file, "-", or for events a folder with a file per clip. `options` may be NULL. It
// reports the rows that it leaves out. Free `labels` even after a failure.
bool labels_read(Labels *labels, const char *path, LabelKind kind, const LabelOptions *options,
                 Error *err);
void labels_free(Labels *labels);

// For labels from elsewhere than a file, whose `line` is 0. Returns the clip's index, or -1.
int labels_add_clip(Labels *labels, const char *name, Error *err);
bool labels_add_event(Labels *labels, Event event, const char *class, int line, Error *err);

// These put "PATH:LINE: " before the message, and return false.
// For a clip's or a class's first use.
bool labels_blame(const Labels *labels, const Mentions *mentions, int index, Error *err);
bool labels_blame_event(const Labels *labels, size_t index, Error *err);
