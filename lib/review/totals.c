#include "review/totals.h"

#include <math.h>
#include <time.h>

#include "base/memory.h"
#include "labels/fields.h"

enum { HOUR = 3600, MAX_SHARES = 4 * MAX_REVIEW_EVENTS };

// What one event adds to one hour.
typedef struct {
    int64_t hour;
    double seconds;
    int label;
    bool has_clock, has_onset;
} Share;

typedef struct {
    Share *items;
    size_t count, capacity;
} Shares;

static bool add_shares(Shares *shares, const ReviewEvent *event, Error *err) {
    const bool has_clock = !isnan(event->clock);
    const double start = has_clock ? event->clock : event->onset;
    const int64_t first = (int64_t)floor(start / HOUR);
    double left = event->offset - event->onset, room = (double)(first + 1) * HOUR - start;
    for (int64_t hour = first; hour == first || left > 1e-4; hour++) {
        if (shares->count == MAX_SHARES)
            return FAIL(err, "the events span more than the limit of %d hours", MAX_SHARES);
        if (!RESERVE(shares->items, shares->capacity, shares->count + 1, err))
            return false;
        shares->items[shares->count++] =
            (Share){hour, fmin(left, room), event->label, has_clock, hour == first};
        left -= room;
        room = HOUR;
    }
    return true;
}

static int compare_shares(const void *left, const void *right) {
    const Share *a = left, *b = right;
    if (a->has_clock != b->has_clock)
        return a->has_clock ? -1 : 1;
    if (a->hour != b->hour)
        return a->hour < b->hour ? -1 : 1;
    return a->label - b->label;
}

static void write_hour(FILE *out, const Share *share) {
    const time_t start = (time_t)(share->hour * HOUR);
    struct tm parts;
    char text[64];
    if (share->has_clock && gmtime_r(&start, &parts) &&
        strftime(text, sizeof text, "%FT%R", &parts))
        fprintf(out, "%s\t", text);
    else
        fprintf(out, "%02lld:00\t", (long long)share->hour);
}

bool totals_write(const EventList *list, FILE *out, Error *err) {
    Shares shares = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (list->events[i].state != REJECTED && !add_shares(&shares, &list->events[i], err)) {
            free(shares.items);
            return false;
        }
    }
    if (shares.count)
        qsort(shares.items, shares.count, sizeof *shares.items, compare_shares);
    fputs("hour\tevent_label\tevents\tseconds\n", out);
    for (size_t i = 0; i < shares.count;) {
        const Share *first = &shares.items[i];
        int events = 0;
        double seconds = 0;
        for (; i < shares.count && !compare_shares(first, &shares.items[i]); i++) {
            events += shares.items[i].has_onset;
            seconds += shares.items[i].seconds;
        }
        write_hour(out, first);
        tsv_put(out, list->classes.items[first->label]);
        fprintf(out, "\t%d\t%.3f\n", events, seconds);
    }
    free(shares.items);
    return true;
}
