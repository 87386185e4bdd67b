#include "review/event_list.h"

#include <math.h>

#include "audio/timestamp.h"
#include "base/memory.h"
#include "labels/match.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// For each of the file's classes, its index in the list. The caller frees the result.
static int *add_classes(EventList *list, const Labels *labels, Error *err) {
    const Names *names = &labels->classes.names;
    if (!labels_add_classes(labels, &list->classes, err))
        return NULL;
    int *indices = allocate(names->count, sizeof *indices, err);
    for (int i = 0; indices && i < names->count; i++)
        indices[i] = class_find(&list->classes, names->items[i]);
    return indices;
}

static bool add_events(EventList *list, const Labels *labels, Error *err) {
    if (list->count + labels->count > MAX_REVIEW_EVENTS)
        return FAIL(err, "%s: more than the limit of %d events", labels->path, MAX_REVIEW_EVENTS);
    if (!RESERVE(list->events, list->capacity, list->count + labels->count + 1, err))
        return false;
    int *classes = add_classes(list, labels, err);
    bool ok = classes;
    for (size_t i = 0; ok && i < labels->count; i++) {
        const Event *event = &labels->events[i];
        const int presence = labels->details[i].presence;
        const int clip = names_add(&list->clips, labels->clips.names.items[event->clip], err);
        list->events[list->count] =
            (ReviewEvent){.onset = event->onset,
                          .offset = event->offset,
                          .clock = labels->details[i].clock,
                          .confidence = labels->details[i].confidence,
                          .clip = clip,
                          .label = classes[event->label],
                          .row = (int)list->count,
                          .state = presence == PRESENCE_PRESENT  ? ACCEPTED
                                   : presence == PRESENCE_ABSENT ? REJECTED
                                                                 : UNREVIEWED};
        list->count++;
        ok = clip >= 0;
    }
    free(classes);
    return ok;
}

static int compare_places(const ReviewEvent *a, const ReviewEvent *b) {
    if (a->clip != b->clip)
        return ORDER(a->clip, b->clip);
    return a->onset != b->onset ? ORDER(a->onset, b->onset) : ORDER(a->offset, b->offset);
}

static int compare_rows(const void *left, const void *right) {
    const ReviewEvent *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : a->label != b->label ? ORDER(a->label, b->label) : ORDER(a->row, b->row);
}

static void merge_repeats(EventList *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const ReviewEvent *event = &list->events[i];
        ReviewEvent *last = kept ? &list->events[kept - 1] : NULL;
        if (!last || compare_places(last, event) || last->label != event->label) {
            list->events[kept++] = *event;
            continue;
        }
        if (event->state != UNREVIEWED)
            last->state = event->state;
        if (isnan(last->confidence))
            last->confidence = event->confidence;
        if (isnan(last->clock))
            last->clock = event->clock;
    }
    list->count = kept;
}

static void fill_clocks(EventList *list, int clip) {
    ReviewEvent *begin = list->events + list->first[clip];
    ReviewEvent *end = list->events + list->first[clip + 1];
    double start;
    if (!timestamp_in_name(list->clips.items[clip], &start, &(Error){0}))
        start = NAN;
    for (const ReviewEvent *event = begin; event < end; event++)
        if (!isnan(event->clock))
            start = event->clock - event->onset;
    for (ReviewEvent *event = begin; event < end; event++)
        if (isnan(event->clock))
            event->clock = start + event->onset;
}

bool event_list_read(EventList *list, const Names *paths, const LabelOptions *options, Error *err) {
    for (int i = 0; i < paths->count; i++) {
        Labels labels;
        bool ok = labels_read(&labels, paths->items[i], LABELS_VERDICTS, options, err) &&
                  add_events(list, &labels, err);
        list->is_unnamed = labels.clip_is_guessed || names_find(&list->clips, "-") >= 0;
        labels_free(&labels);
        if (!ok)
            return false;
    }
    qsort(list->events, list->count, sizeof *list->events, compare_rows);
    merge_repeats(list);
    list->first = allocate(list->clips.count + 1, sizeof *list->first, err);
    if (!list->first)
        return false;
    for (size_t i = 0; i < list->count; i++)
        list->first[list->events[i].clip + 1] = i + 1;
    for (int clip = 0; clip < list->clips.count; clip++)
        fill_clocks(list, clip);
    return true;
}

void event_list_free(EventList *list) {
    names_free(&list->clips);
    names_free(&list->classes);
    free(list->events);
    free(list->first);
}

int event_new_label(const EventList *list, size_t index) {
    const ReviewEvent *event = &list->events[index], *other = event;
    if (event->state != REJECTED)
        return -1;
    while (other > list->events && !compare_places(other - 1, event))
        other--;
    for (; other < list->events + list->count && !compare_places(other, event); other++)
        if (other->state == ACCEPTED)
            return other->label;
    return -1;
}

typedef struct {
    int index, turn;
    float confidence;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    if (a->turn != b->turn)
        return ORDER(a->turn, b->turn);
    return a->confidence != b->confidence ? ORDER(b->confidence, a->confidence)
                                          : ORDER(a->index, b->index);
}

int *event_list_order(const EventList *list, Error *err) {
    Ranked *order = allocate(list->count, sizeof *order, err);
    int *turns = allocate(list->classes.count, sizeof *turns, err);
    int *indices = order && turns ? allocate(list->count, sizeof *indices, err) : NULL;
    if (indices) {
        for (size_t i = 0; i < list->count; i++)
            order[i] = (Ranked){(int)i, 0, fmaxf(list->events[i].confidence, -INFINITY)};
        qsort(order, list->count, sizeof *order, compare_ranked);
        for (size_t i = 0; i < list->count; i++)
            order[i].turn = turns[list->events[order[i].index].label]++;
        qsort(order, list->count, sizeof *order, compare_ranked);
        for (size_t i = 0; i < list->count; i++)
            indices[i] = order[i].index;
    }
    free(order);
    free(turns);
    return indices;
}
