// The true events of the clips being scored.
#pragma once

#include "score/events.h"

typedef struct {
    int clip_count, class_count;
    double *durations; // per clip; 0 where unknown
    double seconds;    // their sum

    EventSet events; // as they are listed, for the collar and segment figures
    // For PSDS and the intersection figures: events of no length are left out, and those of one
    // class that overlap or touch are merged.
    EventSet lasting;
    int merged;         // how many the merging removed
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
