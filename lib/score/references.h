// The true events of the clips being scored.
#pragma once

#include "score/events.h"

typedef struct {
    int clip_count, class_count;
    double *durations; // per clip; 0 where unknown
    double seconds;    // their sum

    EventSet events;    // those of one class that overlap or touch are merged,
    int merged;         // which removed this many
    EventSet lasting;   // without the events of no length, which intersect nothing
    EventTrack crowded; // the time taken by events that intersect another

    // Of the lasting events:
    double *class_seconds;
    int classes_in_use;
    int *present, *first_present; // a clip's classes are present[first_present[clip] ...]
} References;

// `events` are sorted with compare_events; `durations` may be NULL. Free even after a failure.
bool references_create(References *references, const Event *events, size_t event_count,
                       const double *durations, int clip_count, int class_count, Error *err);
void references_free(References *references);
