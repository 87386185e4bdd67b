#include "score/references.h"

#include <string.h>

#include "base/memory.h"

static bool merge_events(References *r, const Event *events, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++) {
        EventTrack *track = &r->events.tracks[events[i].label];
        int before = track->count;
        if (!track_merge(track, events[i].clip, (Span){events[i].onset, events[i].offset}, err))
            return false;
        r->merged += track->count == before;
    }
    return true;
}

// Copies a clip's merged events to `all`, and the lasting ones to their tracks.
static bool gather_clip(References *r, int clip, Event *all, int *count, Error *err) {
    int present = r->first_present[clip];
    for (int label = 0; label < r->class_count; label++) {
        Spans spans = track_spans(&r->events.tracks[label], clip);
        for (int i = 0; i < spans.count; i++) {
            Span span = spans.items[i];
            all[(*count)++] = (Event){.onset = span.onset, span.offset};
            if (span.offset > span.onset && !track_add(&r->lasting.tracks[label], clip, span, err))
                return false;
            r->class_seconds[label] += span.offset - span.onset;
        }
        if (r->lasting.tracks[label].clip_count > clip)
            r->present[present++] = label;
    }
    r->first_present[clip + 1] = present;
    return true;
}

static bool mark_crowded(References *r, int clip, Event *all, int count, Error *err) {
    qsort(all, count, sizeof *all, compare_events);
    double reach = 0;
    for (int i = 0; i < count; i++) {
        bool crowded = all[i].onset < reach || (i + 1 < count && all[i + 1].onset < all[i].offset);
        if (crowded && !track_merge(&r->crowded, clip, (Span){all[i].onset, all[i].offset}, err))
            return false;
        reach = MAX(reach, all[i].offset);
    }
    return true;
}

bool references_create(References *r, const Event *events, size_t event_count,
                       const double *durations, int clip_count, int class_count, Error *err) {
    *r = (References){.clip_count = clip_count, .class_count = class_count};
    Event *all = allocate(event_count, sizeof *all, err);
    bool ok = all && (r->durations = allocate(clip_count, sizeof(double), err)) &&
              (r->class_seconds = allocate(class_count, sizeof(double), err)) &&
              (r->present = allocate(event_count, sizeof(int), err)) &&
              (r->first_present = allocate(clip_count + 1, sizeof(int), err)) &&
              events_create(&r->events, class_count, err) &&
              events_create(&r->lasting, class_count, err) &&
              merge_events(r, events, event_count, err);
    for (int clip = 0; ok && clip < clip_count; clip++) {
        int count = 0;
        ok = gather_clip(r, clip, all, &count, err) && mark_crowded(r, clip, all, count, err);
        r->seconds += r->durations[clip] = durations ? durations[clip] : 0;
    }
    for (int label = 0; ok && label < class_count; label++)
        r->classes_in_use += r->lasting.tracks[label].count > 0;
    free(all);
    return ok;
}

void references_free(References *r) {
    free(r->durations);
    events_free(&r->events);
    events_free(&r->lasting);
    track_free(&r->crowded);
    free(r->class_seconds);
    free(r->present);
    free(r->first_present);
    *r = (References){0};
}
