#include "learn/summary.h"

#include <math.h>

#include "base/memory.h"
#include "labels/fields.h"

enum { MAX_DOUBTS = 20, LEAST_EXAMPLES = 3 };
// Shares of a class's threshold: below the first a score speaks against the class, and above the
// second for it.
static const double AGAINST = 0.5, FOR = 1.1;

static void print_share(FILE *out, int part, int rest) {
    if (part + rest)
        fprintf(out, "\t%.2f", (double)part / (part + rest));
    else
        fputs("\t-", out);
}

void print_held_out(FILE *out, const Examples *examples, const Calibration *calibrations,
                    int count) {
    fputs("class\tchange\texamples\tprecision\trecall\tfalse_alarms\tbase_recall\t"
          "base_false_alarms\n",
          out);
    for (const Calibration *c = calibrations; c < calibrations + count; c++) {
        const bool is_new = c->class >= examples->old_count;
        tsv_put(out, examples->classes.items[c->class]);
        fprintf(out, "\t%s\t%d",
                is_new                               ? "new"
                : c->head >= 0 || c->false_head >= 0 ? "refined"
                                                     : "none",
                c->after.hits + c->after.misses);
        print_share(out, c->after.hits, c->after.false_alarms);
        print_share(out, c->after.hits, c->after.misses);
        fprintf(out, "\t%d", c->after.false_alarms);
        print_share(out, c->before.hits, c->before.misses);
        if (is_new)
            fputs("\t-\n", out);
        else
            fprintf(out, "\t%d\n", c->before.false_alarms);
    }
}

typedef struct {
    int unlike, like; // a class that the example is labelled with, and one that it is not; or -1
} Doubt;

static Doubt doubt_of(const Examples *examples, const Segment *segment, const Heads *heads,
                      const Calibration *calibrations, int count) {
    Doubt doubt = {-1, -1};
    double own = segment->example->label_count ? INFINITY : 0, strongest = FOR;
    for (const Calibration *c = calibrations; c < calibrations + count; c++) {
        if (c->head < 0 || examples_count_of(examples, c->class) < LEAST_EXAMPLES)
            continue;
        const double share = held_out_peak(heads, c->head, segment, 1) / c->threshold;
        if (example_has(segment->example, c->class)) {
            own = MIN(own, share);
            if (share < AGAINST)
                doubt.unlike = c->class;
        } else if (share > strongest) {
            strongest = share;
            doubt.like = c->class;
        }
    }
    if (own > 1)
        doubt.like = -1;
    return doubt;
}

void report_doubts(const Examples *examples, const Rows *rows, const Heads *heads,
                   const Calibration *calibrations, int count) {
    int doubts = 0;
    for (const Segment *s = rows->segments; s < rows->segments + rows->segment_count; s++) {
        if (s->source != SOURCE_EXAMPLE)
            continue;
        const Doubt doubt = doubt_of(examples, s, heads, calibrations, count);
        if ((doubt.like < 0 && doubt.unlike < 0) || ++doubts > MAX_DOUBTS)
            continue;
        char time[40] = "";
        if (s->example->onset > 0)
            snprintf(time, sizeof time, " at %.1f s", s->example->onset);
        report("%s%s may be mislabelled: it sounds %s %s",
               examples->clips->names.items[s->example->clip], time,
               doubt.like >= 0 ? "like" : "unlike the other examples of",
               examples->classes.items[doubt.like >= 0 ? doubt.like : doubt.unlike]);
    }
    if (doubts > MAX_DOUBTS)
        report("%d more examples may be mislabelled", doubts - MAX_DOUBTS);
}
