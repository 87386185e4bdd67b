#include "learn/calibrate.h"

#include <math.h>

#include "base/memory.h"
#include "learn/targets.h"

enum { THRESHOLD_STEPS = 80, MAX_RUN = 4, ALL_FOLDS = -1 };
static const double LOGIT_AT_ZERO = -6; // of a new class, for a score of 0
// A few examples cannot place a threshold by themselves, nor show how unknown sounds will score. So
// it is drawn towards this share of the positives' mean score, as strongly as by this many
// examples.
static const double PRIOR_SHARE = 0.68, PRIOR_EXAMPLES = 10;
static const double POOLED_EXAMPLES =
    5; // that mean counts the other classes' as this many examples
static const double LEAST_THRESHOLD = 0.2;
static const double SOFTNESS = 0.05; // how far from the threshold a score still counts in part
static const double RUN_GAIN = 0.03; // of F1, that a longer minimum duration must bring
// Steeper ones remove more false detections, and more true ones with them.
static const double FALSE_SLOPES[] = {7.5, 10, 14, 19, 25};
static const double HEAD_GAIN = 0.05; // of F1, that an old class's own head must bring

// A segment's held-out peak.
typedef struct {
    float score;
    bool positive, is_example;
    int fold;
} Peak;

typedef struct {
    const Heads *heads;
    const Rows *rows;
    const Model *base;
    Peak *peaks;
    int count;
    double usual; // the mean peak of the positives of all heads that find classes
} Calibrator;

static void find_peaks(Calibrator *self, int head, int run) {
    const Heads *heads = self->heads;
    self->count = 0;
    for (int i = 0; i < self->rows->segment_count; i++) {
        const Segment *segment = &self->rows->segments[i];
        // One changed copy of each example counts, as a sample of other conditions.
        const bool is_later_copy =
            segment->source == SOURCE_AUGMENTED && segment[-1].source == SOURCE_AUGMENTED;
        if (!is_later_copy && !heads->ignored[(size_t)i * heads->count + head])
            self->peaks[self->count++] =
                (Peak){held_out_peak(heads, head, segment, run),
                       is_positive(self->rows, segment, self->base, heads->items[head]),
                       segment->source == SOURCE_EXAMPLE, segment->fold};
    }
}

// F1 without one fold, where a score near the threshold counts as partly above it.
static double soft_f1(const Calibrator *self, double threshold, int without) {
    double hits = 0, total = 1e-9;
    for (const Peak *peak = self->peaks; peak < self->peaks + self->count; peak++) {
        if (peak->fold == without)
            continue;
        const double detected = 1 / (1 + exp((threshold - peak->score) / SOFTNESS));
        hits += peak->positive * detected;
        total += peak->positive + detected;
    }
    return 2 * hits / total;
}

static double choose_threshold(const Calibrator *self, int without) {
    double sum = 0;
    int positives = 0;
    for (const Peak *peak = self->peaks; peak < self->peaks + self->count; peak++) {
        if (peak->positive && peak->fold != without) {
            sum += peak->score;
            positives++;
        }
    }
    const double prior =
        PRIOR_SHARE * (sum + POOLED_EXAMPLES * self->usual) / (positives + POOLED_EXAMPLES);
    double best = LEAST_THRESHOLD, best_merit = -INFINITY;
    for (int step = 0; step < THRESHOLD_STEPS; step++) {
        const double threshold = LEAST_THRESHOLD + 0.01 * step,
                     distance = (threshold - prior) / 0.3;
        const double merit = sqrt(positives) * soft_f1(self, threshold, without) -
                             sqrt(PRIOR_EXAMPLES) * distance * distance;
        if (merit > best_merit) {
            best_merit = merit;
            best = threshold;
        }
    }
    return best;
}

static void count(Counts *counts, bool positive, bool detected) {
    counts->hits += positive && detected;
    counts->false_alarms += !positive && detected;
    counts->misses += positive && !detected;
}

static double f1_of(Counts counts) {
    return 2.0 * counts.hits / MAX(2 * counts.hits + counts.false_alarms + counts.misses, 1);
}

static void calibrate_head(Calibrator *self, Calibration *c, int longest_run) {
    double best = -INFINITY;
    for (int run = 1; run <= longest_run; run++) {
        find_peaks(self, c->head, run);
        const double threshold = choose_threshold(self, ALL_FOLDS);
        const double f1 = soft_f1(self, threshold, ALL_FOLDS);
        if (f1 > best + RUN_GAIN) {
            best = f1;
            c->run = run;
            c->threshold = threshold;
        }
    }
    c->slope = -LOGIT_AT_ZERO / c->threshold;
    find_peaks(self, c->head, c->run);
}

// A run may not be so long that a brief example, amid other sound, would be missed.
static int longest_run(const Rows *rows, int class) {
    int run = MAX_RUN;
    for (const Segment *s = rows->segments; s < rows->segments + rows->segment_count; s++)
        if (s->source == SOURCE_EXAMPLE && example_has(s->example, class))
            run = MIN(run, CEIL_DIV(s->count, 2));
    return run;
}

// Each fold is judged by a threshold that was chosen without it.
static void calibrate_new(Calibrator *self, Calibration *c) {
    calibrate_head(self, c, longest_run(self->rows, c->class));
    for (int fold = 0; fold < self->heads->fold_count; fold++) {
        const double threshold = choose_threshold(self, fold);
        for (const Peak *peak = self->peaks; peak < self->peaks + self->count; peak++)
            if (peak->is_example && peak->fold == fold)
                count(&c->after, peak->positive, peak->score > threshold);
    }
}

static bool detects_old(const Calibrator *self, const Calibration *c, const Segment *segment) {
    const double threshold = base_threshold(self->base, c->class);
    for (int row = segment->first; row < segment->first + segment->count; row++) {
        const float *scores = self->heads->held_out + (size_t)row * self->heads->count;
        double logit = row_logit(self->rows, row, c->class);
        if (c->false_head >= 0)
            logit -= c->false_slope * fmax(scores[c->false_head], 0);
        if (logit > threshold || (c->head >= 0 && scores[c->head] > c->threshold))
            return true;
    }
    return false;
}

// Counts the examples that say whether they hold the class.
static Counts count_old(const Calibrator *self, const Calibration *c) {
    const Rows *rows = self->rows;
    Counts counts = {0};
    for (const Segment *s = rows->segments; s < rows->segments + rows->segment_count; s++) {
        if (s->source != SOURCE_EXAMPLE)
            continue;
        const bool positive = example_has(s->example, c->class);
        if (positive || s->example->rejects == c->class || s->example->rejects == REJECTS_ANY)
            count(&counts, positive, detects_old(self, c, s));
    }
    return counts;
}

// The share of the class's true detections, stored or confirmed, that are gone.
static double share_lost(const Calibrator *self, const Calibration *c) {
    const Rows *rows = self->rows;
    const Calibration unchanged = {c->class, .head = -1, .false_head = -1};
    int detected = 0, lost = 0;
    for (const Segment *s = rows->segments; s < rows->segments + rows->segment_count; s++) {
        const bool is_true = s->source == SOURCE_STORED ||
                             (s->source == SOURCE_EXAMPLE && example_has(s->example, c->class));
        if (is_true && detects_old(self, &unchanged, s)) {
            detected++;
            lost += !detects_old(self, c, s);
        }
    }
    return (double)lost / MAX(detected, 1);
}

// The gentlest slope that leaves a fifth of the false alarms at most, short of one that loses a
// fifth of the true detections.
static void choose_false_slope(const Calibrator *self, Calibration *c) {
    for (size_t i = 0; i < COUNT_OF(FALSE_SLOPES); i++) {
        Calibration steeper = *c;
        steeper.false_slope = FALSE_SLOPES[i];
        if (i > 0 && share_lost(self, &steeper) > 0.2)
            return;
        *c = steeper;
        c->after = count_old(self, c);
        if (c->after.false_alarms * 5 <= c->before.false_alarms)
            return;
    }
}

static void calibrate_old(Calibrator *self, Calibration *c) {
    const int head = c->head;
    c->before = count_old(self, &(Calibration){c->class, .head = -1, .false_head = -1});
    c->head = -1;
    choose_false_slope(self, c);
    if (head < 0)
        return;
    Calibration raised = *c;
    raised.head = head;
    calibrate_head(self, &raised, 1);
    raised.after = count_old(self, &raised);
    const bool base_misses = c->before.misses * 4 > c->before.hits + c->before.misses;
    if (base_misses && f1_of(raised.after) > f1_of(c->after) + HEAD_GAIN)
        *c = raised;
}

bool calibrate(Calibration *calibration, const Heads *heads, const Rows *rows, const Model *base,
               Error *err) {
    Calibrator self = {heads, rows, base,
                       .peaks = allocate(rows->segment_count, sizeof(Peak), err)};
    if (!self.peaks)
        return false;
    int count = 0;
    for (int head = 0; head < heads->count; head++) {
        if (!heads->items[head].finds_false) {
            self.usual += mean_positive_peak(heads, head, rows, base);
            count++;
        }
    }
    self.usual /= MAX(count, 1);
    if (calibration->class < base->classes.count)
        calibrate_old(&self, calibration);
    else
        calibrate_new(&self, calibration);
    free(self.peaks);
    return true;
}
