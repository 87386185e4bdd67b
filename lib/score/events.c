#include "score/events.h"

#include "base/memory.h"

bool track_add(EventTrack *track, int clip, Span span, Error *err) {
    if (!RESERVE(track->spans, track->capacity, track->count + 1, err) ||
        !RESERVE(track->first, track->clip_capacity, clip + 1, err))
        return false;
    while (track->clip_count <= clip)
        track->first[track->clip_count++] = track->count;
    track->spans[track->count++] = span;
    return true;
}

bool track_merge(EventTrack *track, int clip, Span span, Error *err) {
    Span *last = track->clip_count > clip ? &track->spans[track->count - 1] : NULL;
    if (!last || span.onset > last->offset)
        return track_add(track, clip, span, err);
    last->offset = MAX(last->offset, span.offset);
    return true;
}

void track_free(EventTrack *track) {
    free(track->spans);
    free(track->first);
    *track = (EventTrack){0};
}

int spans_after(Spans spans, double time) {
    int low = 0, high = spans.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (spans.items[middle].offset > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool events_create(EventSet *set, int class_count, Error *err) {
    set->tracks = allocate(class_count, sizeof *set->tracks, err);
    set->class_count = set->tracks ? class_count : 0;
    return set->tracks;
}

bool events_from_labels(EventSet *set, const ClipLabels *labels, int clip_count, int class_count,
                        Error *err) {
    bool ok = events_create(set, class_count, err);
    for (size_t i = 0; ok && i < labels->first[clip_count]; i++) {
        Event event = labels->events[i];
        ok = track_add(&set->tracks[event.label], event.clip, (Span){event.onset, event.offset},
                       err);
    }
    return ok;
}

void events_free(EventSet *set) {
    for (int i = 0; i < set->class_count; i++)
        track_free(&set->tracks[i]);
    free(set->tracks);
    *set = (EventSet){0};
}

int compare_spans(const void *left, const void *right) {
    const Span *a = left, *b = right;
    if (a->onset != b->onset)
        return a->onset < b->onset ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}
