#include "score/references.h"

#include <string.h>

#include "base/memory.h"

static bool add_events(References *r, const Event *events, size_t count, Error *err) {
    for (const Event *event = events; event < events + count; event++) {
        Span span = {event->onset, event->offset};
        EventTrack *lasting = &r->lasting.tracks[event->label];
        int before = lasting->count;
        if (!track_add(&r->events.tracks[event->label], event->clip, span, err))
            return false;
        if (span.offset == span.onset)
            continue;
        if (!track_merge(lasting, event->clip, span, err))
            return false;
        r->merged += lasting->count == before;
    }
    return true;
}

// Notes a clip's lasting events, and copies all its events to `all`. Returns their count.
static int gather_clip(References *r, int clip, Event *all) {
    int present = r->first_present[clip], count = 0;
    for (int label = 0; label < r->class_count; label++) {
        Spans spans = track_spans(&r->events.tracks[label], clip);
        Spans lasting = track_spans(&r->lasting.tracks[label], clip);
        for (int i = 0; i < spans.count; i++)
            all[count++] = (Event){.onset = spans.items[i].onset, spans.items[i].offset};
        for (int i = 0; i < lasting.count; i++)
            r->class_seconds[label] += lasting.items[i].offset - lasting.items[i].onset;
        if (lasting.count)
            r->present[present++] = label;
    }
    r->first_present[clip + 1] = present;
    return count;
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
    r->durations = allocate(clip_count, sizeof(double), err);
    r->class_seconds = allocate(class_count, sizeof(double), err);
    r->present = allocate(event_count, sizeof(int), err);
    r->first_present = allocate(clip_count + 1, sizeof(int), err);
    bool ok = all && r->durations && r->class_seconds && r->present && r->first_present;
    ok = ok && events_create(&r->events, class_count, err);
    ok = ok && events_create(&r->lasting, class_count, err);
    ok = ok && add_events(r, events, event_count, err);
    for (int clip = 0; ok && clip < clip_count; clip++) {
        ok = mark_crowded(r, clip, all, gather_clip(r, clip, all), err);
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
