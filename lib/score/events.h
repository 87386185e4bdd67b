// Events as the metrics read them: per class, then per clip, in order of onset.
#pragma once

#include "labels/match.h"

typedef struct {
    double onset, offset;
} Span;

typedef struct {
    const Span *items;
    int count;
} Spans;

// One class's events. Zero-initialise it.
typedef struct {
    Span *spans;
    int *first; // per clip below clip_count
    int count, clip_count;
    size_t capacity, clip_capacity;
} EventTrack;

// Spans are added in order of clip, then of onset.
bool track_add(EventTrack *track, int clip, Span span, Error *err);
// The same, but a span that overlaps or touches the last one joins it.
bool track_merge(EventTrack *track, int clip, Span span, Error *err);
void track_free(EventTrack *track);

static inline void track_clear(EventTrack *track) {
    track->count = track->clip_count = 0;
}

static inline Spans track_spans(const EventTrack *track, int clip) {
    if (clip >= track->clip_count)
        return (Spans){0};
    int end = clip + 1 < track->clip_count ? track->first[clip + 1] : track->count;
    return (Spans){track->spans + track->first[clip], end - track->first[clip]};
}

// Among spans that do not overlap, the first that ends after `time`, or their count.
int spans_after(Spans spans, double time);
// For qsort: by onset, then offset.
int compare_spans(const void *a, const void *b);
int compare_doubles(const void *a, const void *b);

typedef struct {
    EventTrack *tracks; // per class
    int class_count;
} EventSet;

// Free the set even after a failure.
bool events_create(EventSet *set, int class_count, Error *err);
bool events_from_labels(EventSet *set, const ClipLabels *labels, int clip_count, int class_count,
                        Error *err);
void events_free(EventSet *set);
