#include "score/summary.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

bool summary_add(Summary *summary, Figure figure, const char *suffix, Error *err) {
    if (!RESERVE(summary->items, summary->capacity, summary->count + 1, err))
        return false;
    size_t used = strlen(figure.name);
    snprintf(figure.name + used, sizeof figure.name - used, "%s", suffix);
    summary->items[summary->count++] = figure;
    return true;
}

const Figure *summary_find(const Summary *summary, const char *name, int label) {
    for (size_t i = 0; i < summary->count; i++)
        if (summary->items[i].label == label && strcmp(summary->items[i].name, name) == 0)
            return &summary->items[i];
    return NULL;
}

double summary_value(const Summary *summary, const char *name) {
    const Figure *figure = summary_find(summary, name, ALL_CLASSES);
    return figure ? figure->value : NAN;
}

void summary_free(Summary *summary) {
    free(summary->items);
    *summary = (Summary){0};
}

typedef struct {
    const ClipStatistics *statistics;
    Weights weights;
    int classes;
    double *values; // per class, then over all
    Counts *counts; // the same
    Summary *summary;
} Summing;

static Figure named(const char *first, const char *second, bool headline) {
    Figure figure = {.label = ALL_CLASSES, .headline = headline};
    snprintf(figure.name, sizeof figure.name, "%s%s", first, second);
    return figure;
}

static bool add_values(const Summing *s, Figure figure, Error *err) {
    for (figure.label = ALL_CLASSES; figure.label < s->classes; figure.label++) {
        figure.value = s->values[figure.label == ALL_CLASSES ? s->classes : figure.label];
        if (!summary_add(s->summary, figure, "", err))
            return false;
    }
    return true;
}

static bool add_with_mean(const Summing *s, Figure figure, Error *err) {
    s->values[s->classes] = macro_mean(s->values, s->classes);
    return add_values(s, figure, err);
}

static bool add_psds(const Summing *s, int index, Error *err) {
    const ClipStatistics *stats = s->statistics;
    const PsdsSetting *setting = &stats->criteria.psds[index];
    Curve *curves =
        psd_roc(stats->references, stats->rocs + index * s->classes, setting, s->weights, err);
    if (!curves)
        return false;
    for (int c = 0; c <= s->classes; c++)
        s->values[c] = curve_area(&curves[c], setting->max_efpr);
    curves_free(curves, s->classes + 1);
    return add_values(s, named(setting->name, "", true), err);
}

enum { F1, PRECISION, RECALL, ERROR_RATE, DELETIONS, INSERTIONS, SUBSTITUTIONS, RATE_COUNT };
static const char *const RATE_NAMES[RATE_COUNT] = {
    "_f1", "_precision", "_recall", "_error_rate", "_deletions", "_insertions", "_substitutions"};

static const struct {
    const char *name;
    int last_rate;
} MEASURES[MEASURE_COUNT] = {
    [MEASURE_COLLAR] = {"collar", SUBSTITUTIONS},
    [MEASURE_ISOLATED] = {"collar_isolated", F1},
    [MEASURE_OVERLAPPING] = {"collar_overlapping", F1},
    [MEASURE_SEGMENT] = {"segment", SUBSTITUTIONS},
    [MEASURE_INTERSECTION] = {"intersection", INSERTIONS},
    [MEASURE_TAG] = {"tag", RECALL},
};

static double rate_of(Counts c, double substitutions, int rate) {
    if (c.references == 0)
        return NAN;
    double deletions = c.references - c.hits - substitutions;
    double insertions = c.false_alarms - substitutions;
    const double rates[RATE_COUNT] = {
        [F1] = counts_f1(c),
        [PRECISION] = c.hits > 0 ? c.hits / (c.hits + c.false_alarms) : 0,
        [RECALL] = c.hits / c.references,
        [ERROR_RATE] = (substitutions + deletions + insertions) / c.references,
        [DELETIONS] = deletions / c.references,
        [INSERTIONS] = insertions / c.references,
        [SUBSTITUTIONS] = substitutions / c.references,
    };
    return rates[rate];
}

static void sum_counts(const Summing *s, int measure) {
    Counts *all = &s->counts[s->classes];
    *all = (Counts){0};
    for (int c = 0; c < s->classes; c++) {
        s->counts[c] = tallies_sum(&s->statistics->tallies[measure][c], s->weights);
        all->hits += s->counts[c].hits;
        all->false_alarms += s->counts[c].false_alarms;
        all->references += s->counts[c].references;
    }
}

static bool add_measure(const Summing *s, int measure, Error *err) {
    sum_counts(s, measure);
    Counts all = s->counts[s->classes];
    double substitutions = 0;
    if (measure == MEASURE_COLLAR)
        substitutions = tallies_sum(&s->statistics->collar_substitutions, s->weights).hits;
    if (measure == MEASURE_SEGMENT)
        substitutions = tallies_sum(&s->statistics->segment_pairings, s->weights).hits - all.hits;
    for (int rate = 0; rate <= MEASURES[measure].last_rate; rate++) {
        Figure figure = named(MEASURES[measure].name, RATE_NAMES[rate], rate == F1);
        figure.value = rate_of(all, substitutions, rate);
        for (int c = 0; c < s->classes; c++)
            s->values[c] = rate_of(s->counts[c], 0, rate);
        if ((rate != SUBSTITUTIONS && !add_with_mean(s, figure, err)) ||
            !summary_add(s->summary, figure, "_micro", err))
            return false;
    }
    return true;
}

static bool add_false_alarms(const Summing *s, Error *err) {
    const References *references = s->statistics->references;
    double hours = 0;
    for (int clip = 0; clip < references->clip_count; clip++)
        hours += weight_of(s->weights, clip) * references->durations[clip] / 3600;
    sum_counts(s, MEASURE_INTERSECTION);
    for (int c = 0; c <= s->classes; c++)
        s->values[c] = hours > 0 ? s->counts[c].false_alarms / hours : NAN;
    return add_values(s, named("false_alarms_per_hour", "", false), err);
}

static bool add_event_counts(const Summing *s, Error *err) {
    sum_counts(s, MEASURE_COLLAR);
    for (int c = 0; c <= s->classes; c++)
        s->values[c] = s->counts[c].references;
    if (!add_values(s, (Figure){"references", .is_count = true}, err))
        return false;
    for (int c = 0; c <= s->classes; c++)
        s->values[c] = s->counts[c].hits + s->counts[c].false_alarms;
    return add_values(s, (Figure){"detections", .is_count = true}, err);
}

// The precision at each distinct score, weighted by the recall gained there.
static double average_precision(const RankedTag *ranking, int count, Weights weights) {
    double seen = 0, hits = 0, gained = 0, sum = 0;
    for (int i = 0; i < count; i++) {
        int weight = weight_of(weights, ranking[i].clip);
        seen += weight;
        gained += weight * ranking[i].is_true;
        if (gained > 0 && (i + 1 == count || ranking[i + 1].score != ranking[i].score)) {
            hits += gained;
            sum += gained * hits / seen;
            gained = 0;
        }
    }
    return hits > 0 ? sum / hits : NAN;
}

static bool add_tags(const Summing *s, Error *err) {
    int count = s->statistics->tagged_clips;
    if (!add_measure(s, MEASURE_TAG, err))
        return false;
    for (int c = 0; c < s->classes; c++)
        s->values[c] =
            average_precision(s->statistics->tags + (size_t)c * count, count, s->weights);
    return add_with_mean(s, named("tag_average_precision", "", true), err);
}

bool summarise(const ClipStatistics *statistics, Weights weights, Summary *summary, Error *err) {
    Summing s = {statistics, weights, statistics->references->class_count, .summary = summary};
    s.values = allocate(s.classes + 1, sizeof *s.values, err);
    s.counts = allocate(s.classes + 1, sizeof *s.counts, err);
    bool ok = s.values && s.counts;
    for (int i = 0; ok && statistics->rocs && i < statistics->criteria.psds_count; i++)
        ok = add_psds(&s, i, err);
    if (statistics->tallies[MEASURE_COLLAR]) {
        for (int measure = 0; ok && measure < MEASURE_TAG; measure++)
            ok = add_measure(&s, measure, err);
        ok = ok && add_false_alarms(&s, err) && add_event_counts(&s, err);
    }
    ok = ok && (!statistics->tags || add_tags(&s, err));
    free(s.values);
    free(s.counts);
    return ok;
}
