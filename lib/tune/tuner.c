#include "tune/tuner.h"

#include <math.h>

#include "base/jobs.h"
#include "base/memory.h"
#include "base/parse.h"
#include "evaluate/replay.h"
#include "labels/fields.h"
#include "tune/decide.h"

enum { MAX_CANDIDATES = 18 };

typedef struct {
    Smoothing items[MAX_CANDIDATES];
    int count;
    int usual; // wins ties
} Candidates;

// The grids of Park et al. for the median and of Ebbers et al. for the boxes. They are meant
// for frames of 64 ms, so much longer frames get lengths of whole frames.
static Candidates list_candidates(int method, double tag_gate, double period) {
    const bool is_coarse = period > 0.1;
    static const double steps[] = {0.32, 0.48, 0.64};
    static const double joins[][2] = {{0.15, 0}, {0.2, 0}, {0.3, 0}, {0, 1.5}, {0, 2}, {0, 3}};
    Candidates c = {.count = 1};
    if (method == SMOOTH_MEDIAN) {
        for (c.count = 0; c.count < 9; c.count++)
            c.items[c.count].length =
                round((is_coarse ? period : 0.064) * (c.count + 1) * 1e6) / 1e6;
        c.usual = is_coarse ? (int)fmax(0, round(0.448 / period) - 1) : 6;
    } else if (method == SMOOTH_BOXES) {
        for (c.count = 0; c.count < MAX_CANDIDATES; c.count++) {
            const double *join = joins[c.count % COUNT_OF(joins)];
            int step = c.count / (int)COUNT_OF(joins);
            double length = is_coarse ? round(2 * (step + 1) * period * 1e6) / 1e6 : steps[step];
            c.items[c.count] = (Smoothing){.length = length, join[0], join[1]};
        }
        c.usual = 7;
    }
    for (int i = 0; i < c.count; i++) {
        c.items[i].method = method;
        c.items[i].tag_gate = tag_gate;
    }
    return c;
}

// Of one smoothing on one group of classes.
typedef struct {
    double value; // of the metric
    double curve[SCAN_THRESHOLDS];
    Choice choice;
} Outcome;

typedef struct {
    const Posteriors *posteriors;
    const References *references;
    const Tuning *tuning;
    Candidates candidates;
    int groups, group_size; // the classes of a group share their settings
    Outcome *outcomes;      // [group][candidate]
    ClassSettings *settings;
} Search;

static bool make_subset(const Search *s, int group, int candidate, ClassSubset *subset,
                        Error *err) {
    *subset = (ClassSubset){s->references, s->tuning->weak, &s->tuning->criteria,
                            .first = group * s->group_size};
    ClassSettings *settings = allocate(s->group_size, sizeof *settings, err);
    for (int c = 0; settings && c < s->group_size; c++)
        settings[c].smoothing = s->candidates.items[candidate];
    bool ok = settings && replay_smoothing(s->posteriors, subset->first, s->group_size, settings,
                                           &subset->scores, err);
    free(settings);
    return ok;
}

// Most of a general tagger's classes have nothing to be tuned on.
static bool has_labels(const Search *s, int group) {
    const ClipLabels *weak = s->tuning->weak;
    if (s->tuning->overall)
        return true;
    if (!weak)
        return s->references->events.tracks[group].count > 0;
    for (size_t i = 0; i < weak->first[s->references->clip_count]; i++)
        if (weak->events[i].label == group)
            return true;
    return false;
}

static bool try_candidate(void *context, int index, Error *err) {
    const Search *s = context;
    const Tuning *t = s->tuning;
    Outcome *outcome = &s->outcomes[index];
    outcome->value = NAN;
    if (!has_labels(s, index / s->candidates.count))
        return true;
    ClassSubset subset;
    bool ok =
        make_subset(s, index / s->candidates.count, index % s->candidates.count, &subset, err);
    if (t->metric >= METRIC_PSDS1) {
        ok = ok && objective_psds(&subset, t->metric, &outcome->value, err) &&
             (!t->scan || choose_threshold(&subset, t->threshold_metric, outcome->curve,
                                           &outcome->choice, err));
    } else {
        ok = ok && choose_threshold(&subset, t->metric, outcome->curve, &outcome->choice, err);
        outcome->value = outcome->choice.f1;
    }
    posteriors_free(&subset.scores);
    return ok;
}

static bool settle_group(void *context, int group, Error *err) {
    const Search *s = context;
    const Outcome *outcomes = s->outcomes + group * s->candidates.count;
    int best = s->candidates.usual, metric = s->tuning->threshold_metric;
    if (!has_labels(s, group)) {
        s->settings[group] =
            (ClassSettings){s->candidates.items[best], class_settings_default().decision};
        return true;
    }
    for (int i = 0; i < s->candidates.count; i++)
        best = outcomes[i].value > outcomes[best].value ? i : best;
    ClassSubset subset;
    Outcome chosen = {0};
    bool ok = make_subset(s, group, best, &subset, err) &&
              choose_threshold(&subset, metric, chosen.curve, &chosen.choice, err) &&
              (!s->tuning->refine || refine_choice(&subset, metric, &chosen.choice, err));
    for (int c = 0; c < s->group_size; c++)
        s->settings[subset.first + c] =
            (ClassSettings){s->candidates.items[best], chosen.choice.decision};
    posteriors_free(&subset.scores);
    return ok;
}

static void write_scan(const Search *s, FILE *out) {
    const Tuning *t = s->tuning;
    bool by_psds = t->metric >= METRIC_PSDS1;
    fprintf(out, "event_label\tlength\tbox_difference\tbox_ratio\tthreshold\t%s%s%s\n",
            by_psds ? choice_name(METRIC_CHOICES, t->threshold_metric).text : "",
            by_psds ? "\t" : "", choice_name(METRIC_CHOICES, t->metric).text);
    for (int i = 0; i < s->groups * s->candidates.count; i++) {
        const Outcome *outcome = &s->outcomes[i];
        const Smoothing *smoothing = &s->candidates.items[i % s->candidates.count];
        for (int level = 0; level < SCAN_THRESHOLDS && !isnan(outcome->value); level++) {
            tsv_put(out, t->overall ? "*"
                                    : s->posteriors->header.classes.items[i / s->candidates.count]);
            fprintf(out, "\t%g\t%g\t%g\t%g\t%.6f", smoothing->length, smoothing->box_difference,
                    smoothing->box_ratio, scan_threshold(level), outcome->curve[level]);
            if (by_psds)
                fprintf(out, "\t%.6f", outcome->value);
            fputc('\n', out);
        }
    }
}

// Lengths in seconds become frames, so a score file's frames must be equally long. The first and
// the last may differ, as a tagger's do.
static bool check_even_frames(const Posteriors *posteriors, Error *err) {
    double period = frame_period(&posteriors->header);
    for (int i = 0; i < posteriors->names.count; i++) {
        const ClipScores *clip = &posteriors->clips[i];
        for (int frame = 2; clip->edges && frame < clip->frame_count; frame++)
            if (fabs(clip->edges[frame] - clip->edges[frame - 1] - period) > period / 10)
                return FAIL(err, "%s: its frames are not all %g s long, which tuning needs",
                            posteriors->names.items[i], period);
    }
    return true;
}

bool tune(const Posteriors *posteriors, const References *references, const Tuning *tuning,
          Pool *pool, ClassSettings *settings, Error *err) {
    int classes = references->class_count;
    Search s = {
        posteriors,
        references,
        tuning,
        list_candidates(tuning->method, tuning->tag_gate, frame_period(&posteriors->header)),
        .groups = tuning->overall ? 1 : classes,
        .group_size = tuning->overall ? classes : 1,
        .settings = settings};
    int outcome_count = s.groups * s.candidates.count;
    if (!check_even_frames(posteriors, err))
        return false;
    s.outcomes = allocate(outcome_count, sizeof *s.outcomes, err);
    if (!s.outcomes)
        return false;
    bool ok = run_jobs_shown(pool, outcome_count, try_candidate, &s, "smoothings", err) &&
              run_jobs_shown(pool, s.groups, settle_group, &s, "thresholds", err);
    if (ok && tuning->scan)
        write_scan(&s, tuning->scan);
    free(s.outcomes);
    return ok;
}
