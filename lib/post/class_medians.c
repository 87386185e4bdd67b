#include "post/class_medians.h"

#include <math.h>

#include "base/memory.h"
#include "post/settings_table.h"

typedef struct {
    double seconds, count;
} Total;

// The total after those of the classes is for all of them.
static bool add_up(const Labels *labels, const Names *classes, Total *totals, Error *err) {
    for (const Event *event = labels->events; event < labels->events + labels->count; event++) {
        int c = class_require(classes, labels->classes.names.items[event->label], err);
        if (c < 0)
            return labels_blame(labels, &labels->classes, event->label, err);
        for (int i = 0; i < 2; i++) {
            Total *total = &totals[i ? classes->count : c];
            total->seconds += event->offset - event->onset;
            total->count++;
        }
    }
    return true;
}

double median_length_near(double seconds, double period) {
    return (2 * floor(seconds / period / 2) + 1) * period;
}

bool class_medians(const Labels *labels, const Names *classes, double share, double period,
                   ClassSettings *settings, Error *err) {
    if (!labels->count)
        return FAIL(err, "%s: no events to take durations from", labels->path);
    Total *totals = allocate(classes->count + 1, sizeof *totals, err);
    bool ok = totals && add_up(labels, classes, totals, err);
    for (int c = 0; ok && c < classes->count; c++) {
        Total total = totals[totals[c].count > 0 ? c : classes->count];
        double length = median_length_near(share * total.seconds / total.count, period);
        settings[c].smoothing.method = SMOOTH_MEDIAN;
        settings[c].smoothing.length = fmin(length, MAX_SMOOTHING_SECONDS);
    }
    free(totals);
    return ok;
}
