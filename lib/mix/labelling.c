#include "mix/labelling.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

// Rounded outwards to milliseconds, which text holds exactly.
static ClipEvent span_label(const Scene *scene, const MixSettings *settings, int start, int end) {
    int64_t rate = settings->rate, onset = start * 1000LL / rate;
    int64_t offset = MAX(CEIL_DIV(end * 1000LL, rate), onset + llround(settings->min_label * 1000));
    offset = MIN(offset, scene->length * 1000LL / rate);
    return (ClipEvent){(double)onset / 1000, (double)offset / 1000, NULL};
}

bool label_span(Scene *scene, const MixSettings *settings, const char *label, int start, int end,
                Error *err) {
    ClipEvent event = span_label(scene, settings, start, end);
    event.label = label;
    if (!RESERVE(scene->events, scene->capacity, scene->event_count + 1, err))
        return false;
    if (event.offset > event.onset)
        scene->events[scene->event_count++] = event;
    return true;
}

bool is_labelled(const Scene *scene, const MixSettings *settings, int start, int end) {
    ClipEvent span = span_label(scene, settings, start, end);
    for (int i = 0; i < scene->event_count; i++)
        if (scene->events[i].onset < span.offset && span.onset < scene->events[i].offset)
            return true;
    return false;
}

static int compare_onsets(const void *first, const void *second) {
    const ClipEvent *a = first, *b = second;
    return a->onset != b->onset ? (a->onset > b->onset) - (a->onset < b->onset)
                                : strcmp(a->label, b->label);
}

void finish_labels(Scene *scene, const MixSettings *settings) {
    ClipEvent *events = scene->events;
    if (scene->event_count)
        qsort(events, (size_t)scene->event_count, sizeof *events, compare_onsets);
    int kept = 0;
    for (int i = 0; i < scene->event_count; i++) {
        int last = kept - 1;
        while (last >= 0 && events[last].label != events[i].label)
            last--;
        if (last >= 0 && events[i].onset - events[last].offset < settings->merge_gap + 1e-6)
            events[last].offset = fmax(events[last].offset, events[i].offset);
        else
            events[kept++] = events[i];
    }
    scene->event_count = kept;
}
