#include "labels/labels.h"

#include <math.h>

#include "base/memory.h"
#include "labels/store.h"

int mentions_add(Mentions *mentions, const char *name, Place place, Error *err) {
    int known = mentions->names.count;
    if (!RESERVE(mentions->places, mentions->capacity, known + 1, err))
        return -1;
    mentions->places[known] = place;
    return names_add(&mentions->names, name, err);
}

bool labels_append(Labels *labels, Event event, const char *class, EventDetails details,
                   Error *err) {
    event.label = mentions_add(&labels->classes, class, details.place, err);
    if (event.label < 0 || !RESERVE(labels->events, labels->capacity, labels->count + 1, err) ||
        !RESERVE(labels->details, labels->details_capacity, labels->count + 1, err))
        return false;
    labels->details[labels->count] = details;
    labels->events[labels->count++] = event;
    return true;
}

int labels_add_clip(Labels *labels, const char *name, Error *err) {
    return mentions_add(&labels->clips, name, (Place){0}, err);
}

bool labels_add_event(Labels *labels, Event event, const char *class, int line, Error *err) {
    return labels_append(labels, event, class, (EventDetails){NAN, NAN, .place.line = line}, err);
}

const char *labels_file(const Labels *labels, Place place) {
    return labels->files.count ? labels->files.items[place.file] : labels->path;
}

bool labels_blame_place(const Labels *labels, Place place, Error *err) {
    const char *path = labels_file(labels, place);
    return place.line ? FAIL_IN(err, "%s:%d", path, place.line) : FAIL_IN(err, "%s", path);
}

bool labels_blame(const Labels *labels, const Mentions *mentions, int index, Error *err) {
    return labels_blame_place(labels, mentions->places[index], err);
}

bool labels_blame_event(const Labels *labels, size_t index, Error *err) {
    return labels_blame_place(labels, labels->details[index].place, err);
}

void labels_free(Labels *labels) {
    free(labels->path);
    names_free(&labels->files);
    names_free(&labels->clips.names);
    names_free(&labels->classes.names);
    free(labels->clips.places);
    free(labels->classes.places);
    free(labels->events);
    free(labels->details);
    free(labels->durations);
    *labels = (Labels){0};
}
