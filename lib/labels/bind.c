#include "labels/match.h"

#include "base/memory.h"
#include "base/utf8.h"

int compare_events(const void *left, const void *right) {
    const Event *a = left, *b = right;
    if (a->clip != b->clip)
        return a->clip - b->clip;
    if (a->label != b->label)
        return a->label - b->label;
    if (a->onset != b->onset)
        return a->onset < b->onset ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static int *match_classes(const Labels *labels, const Names *classes, Error *err) {
    const Names *names = &labels->classes.names;
    int *class_of = allocate(names->count, sizeof *class_of, err);
    for (int i = 0; class_of && i < names->count; i++) {
        if ((class_of[i] = class_find(classes, names->items[i])) >= 0)
            continue;
        error_set(err, "class \"%s\" matches none of the %d known", names->items[i],
                  classes->count);
        labels_blame(labels, &labels->classes, i, err);
        free(class_of);
        return NULL;
    }
    return class_of;
}

static bool mark_named(const Labels *labels, const Names *clips, const int *clip_of,
                       bool allow_missing, ClipLabels *bound, Error *err) {
    const Names *names = &labels->clips.names;
    bool *has_events = allocate(names->count, sizeof *has_events, err);
    if (!has_events)
        return false;
    for (size_t i = 0; i < labels->count; i++)
        has_events[labels->events[i].clip] = true;
    int first_missing = 0;
    for (int i = 0; i < names->count; i++) {
        if (clip_of[i] >= 0)
            bound->named[clip_of[i]] = true;
        else if ((has_events[i] || !labels->are_detections) && bound->missing++ == 0)
            first_missing = i;
    }
    free(has_events);
    if (allow_missing || !bound->missing)
        return true;
    const char *name = names->items[first_missing], *other = clip_in_other_folder(name, clips);
    error_set(err, "%s matches no clip (%d of %d names do not; --allow-missing skips them)", name,
              bound->missing, names->count);
    const char *audio = other ? audio_paths_get(labels->audio, names_find(clips, other)) : NULL;
    if (labels->clip_is_guessed && clips->count == 1)
        error_set(err,
                  "the file is named after another recording than %s; if it is for that one, "
                  "rename it or pipe it in",
                  clips->items[0]);
    else if (other)
        error_set(err, "%s; %s is another recording, or in other folders", err->text,
                  audio ? audio : other);
    else if (!utf8_is_valid(name))
        error_set(err, "%s; the name is not UTF-8: save the file in that encoding", err->text);
    return labels_blame(labels, &labels->clips, first_missing, err);
}

static void sort_if_needed(Event *events, size_t count) {
    size_t sorted = 1;
    while (sorted < count && compare_events(&events[sorted - 1], &events[sorted]) <= 0)
        sorted++;
    if (sorted < count)
        qsort(events, count, sizeof *events, compare_events);
}

// A counting sort by clip, in which first[clip + 1] moves from the clip's start to its end.
static void place_events(const Labels *labels, const int *clip_of, const int *class_of,
                         int clip_count, ClipLabels *bound) {
    for (size_t i = 0; i < labels->count; i++)
        if (clip_of[labels->events[i].clip] >= 0)
            bound->first[clip_of[labels->events[i].clip] + 2]++;
    for (int clip = 0; clip < clip_count; clip++)
        bound->first[clip + 2] += bound->first[clip + 1];
    for (size_t i = 0; i < labels->count; i++) {
        Event event = labels->events[i];
        event.clip = clip_of[event.clip];
        event.label = class_of[event.label];
        if (event.clip >= 0)
            bound->events[bound->first[event.clip + 1]++] = event;
    }
    for (int clip = 0; clip < clip_count; clip++)
        sort_if_needed(bound->events + bound->first[clip],
                       bound->first[clip + 1] - bound->first[clip]);
}

bool labels_bind(const Labels *labels, const Names *clips, const Names *classes, bool allow_missing,
                 ClipLabels *bound, Error *err) {
    *bound = (ClipLabels){0};
    int *clip_of = labels_match_clips(labels, clips, err);
    int *class_of = clip_of ? match_classes(labels, classes, err) : NULL;
    bool ok = false;
    if (!class_of)
        goto done;
    bound->events = allocate(labels->count, sizeof *bound->events, err);
    bound->first = allocate(clips->count + 2, sizeof *bound->first, err);
    bound->named = allocate(clips->count, sizeof *bound->named, err);
    if (!bound->events || !bound->first || !bound->named)
        goto done;
    ok = mark_named(labels, clips, clip_of, allow_missing, bound, err);
    if (ok && labels->clip_is_guessed && clips->count == 1 && clip_of[0] == 0 &&
        !clip_in_other_folder(labels->clips.names.items[0], clips))
        report("%s names no clip, and is taken for %s", labels->path, clips->items[0]);
    if (ok)
        place_events(labels, clip_of, class_of, clips->count, bound);
done:
    free(clip_of);
    free(class_of);
    return ok;
}

void clip_labels_free(ClipLabels *bound) {
    free(bound->events);
    free(bound->first);
    free(bound->named);
    *bound = (ClipLabels){0};
}

bool labels_check_onsets(Labels *labels, const Names *clips, const double *durations, int *dropped,
                         Error *err) {
    int *clip_of = labels_match_clips(labels, clips, err);
    if (!clip_of)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++) {
        Event event = labels->events[i];
        int clip = clip_of[event.clip];
        bool is_late = clip >= 0 && event.onset > durations[clip];
        if (is_late && !dropped) {
            error_set(err, "an event starts at %.10g s in %s, which lasts %.10g s", event.onset,
                      clips->items[clip], durations[clip]);
            free(clip_of);
            return labels_blame_event(labels, i, err);
        }
        if (is_late) {
            ++*dropped;
            continue;
        }
        if (clip >= 0 && dropped)
            event.offset = MIN(event.offset, durations[clip]);
        labels->details[kept] = labels->details[i];
        labels->events[kept++] = event;
    }
    labels->count = kept;
    free(clip_of);
    return true;
}
