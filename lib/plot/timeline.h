// What is known about a stretch of one clip, gathered from streams and label files.
#pragma once

#include "labels/labels.h"
#include "plot/axis.h"
#include "plot/overview.h"
#include "post/detector.h"
#include "stream/record.h"

// One stream's frames or one file's events. Events are labelled by Timeline.classes.
typedef struct {
    const char *name;
    Header header; // all zero for a file of events
    Overview overview;
    int64_t first_frame; // of the overview
    int64_t frame_count; // of the whole clip
    Detection *events;
    size_t event_count, event_capacity;
} Layer;

// Set the first four, and leave the rest zero.
typedef struct {
    const char *wanted; // a clip's name, with or without folders and extension; NULL for the first
    Range seconds;      // its end may be INFINITY
    double threshold;   // for all classes, in place of the streams' own; or NAN
    LabelOptions label_options;

    Names clips; // of the first stream
    AudioPaths audio;
    int clip;
    double duration;
    int64_t failed;
    Names classes;
    Layer spectrogram, references; // unnamed while absent
    Layer systems[SVG_COLOURS];
    int system_count;
} Timeline;

// Log-mel frames become the spectrogram, and posteriors a system. A clip's own labels become the
// references.
bool timeline_add_stream(Timeline *timeline, char *path, Error *err);
// After the streams. The events replace the references, or are one more system.
bool timeline_add_events(Timeline *timeline, const char *path, bool references, Error *err);
void timeline_free(Timeline *timeline);
