// Examples from tables of timed labels, of verdicts on detections, and of tags.
#include <math.h>

#include "base/memory.h"
#include "labels/match.h"
#include "learn/examples.h"

static const double GAP_MARGIN = 0.3; // seconds beside an event that count as neither it nor a gap

typedef struct {
    Examples *examples;
    const Labels *labels;
    int *clips, *classes; // ours, for each of the table's
    const Event **order;  // its events, by clip and onset
} Table;

static int compare_rows(const void *left, const void *right) {
    const Event *a = *(const Event *const *)left, *b = *(const Event *const *)right;
    if (a->clip != b->clip)
        return a->clip - b->clip;
    if (a->onset != b->onset)
        return a->onset < b->onset ? -1 : 1;
    return (a > b) - (a < b);
}

static size_t index_at(const Table *table, size_t position) {
    return table->order[position] - table->labels->events;
}

static int presence_of(const Table *table, size_t position) {
    const int presence = table->labels->details[index_at(table, position)].presence;
    return presence == PRESENCE_UNSTATED ? PRESENCE_PRESENT : presence;
}

static const Event *event_at(const Table *table, size_t position) {
    return table->order[position];
}

static bool add_tags(const Table *table, int clip, size_t first, size_t end, Error *err) {
    Example example = example_of_clip(table->examples->clips, clip);
    for (size_t i = first; i < end; i++)
        if (!example_add_label(&example, table->classes[event_at(table, i)->label], err))
            return labels_blame_event(table->labels, index_at(table, i), err);
    return examples_add(table->examples, &example, err);
}

// An event also holds the classes that are present for half of it or more.
static bool add_event(const Table *table, size_t position, size_t first, size_t end, Error *err) {
    const Event *event = event_at(table, position);
    const int class = table->classes[event->label];
    Example example = example_of_clip(table->examples->clips, table->clips[event->clip]);
    if (event->onset >= example.offset)
        return FAIL(err, "the event starts after its clip ends, at %.3f s", example.offset);
    example.onset = event->onset;
    example.offset = fmin(event->offset, example.offset);
    example.timed = true;
    for (size_t i = first; i < end && event_at(table, i)->onset <= event->offset; i++) {
        const Event *other = event_at(table, i);
        const double overlap =
            fmin(event->offset, other->offset) - fmax(event->onset, other->onset);
        if (presence_of(table, i) == PRESENCE_PRESENT &&
            overlap >= (event->offset - event->onset) / 2 &&
            !example_add_label(&example, table->classes[other->label], err))
            return false;
    }
    const bool is_rejected = !example_has(&example, class) && class < table->examples->old_count;
    example.rejects = is_rejected ? class : REJECTS_NONE;
    return examples_add(table->examples, &example, err);
}

static bool add_gap(const Table *table, int clip, double onset, double offset, Error *err) {
    Example example = example_of_clip(table->examples->clips, clip);
    example.onset = onset;
    example.offset = fmin(offset, example.offset);
    example.timed = true;
    return example.offset - example.onset < GAP_MARGIN ||
           examples_add(table->examples, &example, err);
}

// What lies between labels holds no class, but what lies between verdicts was not reviewed.
static bool add_events(const Table *table, int clip, size_t first, size_t end, Error *err) {
    const bool is_complete = !table->labels->has_presence;
    double gap = 0;
    for (size_t i = first; i < end; i++) {
        const Event *event = event_at(table, i);
        if (is_complete && !add_gap(table, clip, gap, event->onset - GAP_MARGIN, err))
            return false;
        gap = fmax(gap, event->offset + GAP_MARGIN);
        if (presence_of(table, i) != PRESENCE_UNSURE && !add_event(table, i, first, end, err))
            return labels_blame_event(table->labels, index_at(table, i), err);
    }
    return !is_complete || add_gap(table, clip, gap, INFINITY, err);
}

static bool bind_table(Table *table, Error *err) {
    const Labels *labels = table->labels;
    const Names *names = &labels->clips.names, *classes = &labels->classes.names;
    if (!(table->clips = labels_match_clips(labels, &table->examples->clips->names, err)))
        return false;
    for (int i = 0; i < names->count; i++) {
        if (table->clips[i] < 0) {
            error_set(err, "no clip in the stream is called %s", names->items[i]);
            labels_blame(labels, &labels->clips, i, err);
            return false;
        }
    }
    if (!(table->classes = allocate(classes->count, sizeof(int), err)))
        return false;
    for (int i = 0; i < classes->count; i++) {
        table->classes[i] = examples_name_class(table->examples, classes->items[i], err);
        if (table->classes[i] < 0) {
            labels_blame(labels, &labels->classes, i, err);
            return false;
        }
    }
    if (!(table->order = allocate(labels->count, sizeof(Event *), err)))
        return false;
    for (size_t i = 0; i < labels->count; i++)
        table->order[i] = &labels->events[i];
    qsort(table->order, labels->count, sizeof(Event *), compare_rows);
    return true;
}

bool examples_from_table(Examples *examples, const Labels *labels, bool timed, bool *named,
                         Error *err) {
    if (labels->count > MAX_EXAMPLES)
        return FAIL(err, "%s: %zu labels; the limit is %d, and crnn-train takes more", labels->path,
                    labels->count, MAX_EXAMPLES);
    Table table = {.examples = examples, .labels = labels};
    bool ok = bind_table(&table, err);
    size_t end = 0;
    for (int i = 0; ok && i < labels->clips.names.count; i++) {
        const size_t first = end;
        while (end < labels->count && event_at(&table, end)->clip == i)
            end++;
        named[table.clips[i]] = true;
        ok = (timed ? add_events : add_tags)(&table, table.clips[i], first, end, err);
    }
    free(table.order);
    free(table.classes);
    free(table.clips);
    return ok;
}
