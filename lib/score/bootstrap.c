#include "score/bootstrap.h"

#include <math.h>

#include "base/jobs.h"
#include "base/memory.h"
#include "base/random.h"

// A headline figure, by its position in each system's summary.
typedef struct {
    long first, second; // second is -1 if that system lacks it
} Headline;

typedef struct {
    const ScoredSystem *first, *second;
    Bootstrap bootstrap;
    int *first_clip; // per clip of the second system
    Headline *headlines;
    int headline_count;
    double *draws; // [headline_count][values, differences][resamples]
} Resampling;

static double *draws_of(const Resampling *r, int headline, bool differences) {
    return r->draws + (size_t)(2 * headline + differences) * r->bootstrap.resamples;
}

static double value_at(const Summary *summary, long position) {
    return summary->count && position >= 0 ? summary->items[position].value : NAN;
}

static bool resample(void *context, int round, Error *err) {
    const Resampling *r = context;
    int clips = r->first->set->clips.count;
    int *weights = allocate(2 * (size_t)clips, sizeof *weights, err);
    if (!weights)
        return false;
    Random random = random_fork(random_seeded(r->bootstrap.seed), round);
    for (int i = 0; i < clips; i++)
        weights[random_below(&random, clips)]++;
    for (int i = 0; r->second && i < clips; i++)
        weights[clips + i] = weights[r->first_clip[i]];
    Summary first = {0}, second = {0};
    bool ok = summarise(r->first->statistics, weights, &first, err) &&
              (!r->second || summarise(r->second->statistics, weights + clips, &second, err));
    for (int i = 0; ok && i < r->headline_count; i++) {
        Headline at = r->headlines[i];
        double value = draws_of(r, i, false)[round] = first.items[at.first].value;
        draws_of(r, i, true)[round] = value - value_at(&second, at.second);
    }
    summary_free(&first);
    summary_free(&second);
    free(weights);
    return ok;
}

static bool pair_clips(Resampling *r, Error *err) {
    const Names *first = &r->first->set->clips, *second = &r->second->set->clips;
    int culprit;
    if (first->count != second->count)
        return FAIL(err, "the two systems have %d and %d clips", first->count, second->count);
    bool ok = (r->first_clip = match_clips(second, first, &culprit, err));
    for (int i = 0; ok && i < second->count; i++)
        ok = r->first_clip[i] >= 0 || FAIL(err, "only one system has %s", second->items[i]);
    return ok;
}

static long counterpart(const Resampling *r, const Figure *figure, const Summary *second) {
    int label = figure->label;
    if (!r->second ||
        (label != ALL_CLASSES &&
         (label = class_find(&r->second->set->classes, r->first->set->classes.items[label])) < 0))
        return -1;
    const Figure *found = summary_find(second, figure->name, label);
    return found ? found - second->items : -1;
}

static bool find_headlines(Resampling *r, const Summary *first, const Summary *second, Error *err) {
    if (!(r->headlines = allocate(first->count, sizeof *r->headlines, err)))
        return false;
    for (size_t i = 0; i < first->count; i++)
        if (first->items[i].headline)
            r->headlines[r->headline_count++] =
                (Headline){(long)i, counterpart(r, &first->items[i], second)};
    return (r->draws = allocate(2 * (size_t)r->headline_count * r->bootstrap.resamples,
                                sizeof *r->draws, err));
}

// Drops the resamples in which the figure does not apply, and returns how many are left.
static int sort_draws(double *draws, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (!isnan(draws[i]))
            draws[kept++] = draws[i];
    qsort(draws, kept, sizeof *draws, compare_doubles);
    return kept;
}

static double quantile(const double *sorted, int count, double share) {
    if (!count)
        return NAN;
    double at = share * (count - 1);
    int below = (int)at, above = MIN(below + 1, count - 1);
    return sorted[below] + (at - below) * (sorted[above] - sorted[below]);
}

// Two-sided: twice the share of resamples on the less common side of 0.
static double p_value(const double *differences, int count) {
    int at_most = 0, at_least = 0;
    for (int i = 0; i < count; i++) {
        at_most += differences[i] <= 0;
        at_least += differences[i] >= 0;
    }
    return count ? fmin(1, 2.0 * (MIN(at_most, at_least) + 1) / (count + 1)) : NAN;
}

static bool add_intervals(const Resampling *r, int headline, Figure figure, const Summary *second,
                          Summary *summary, Error *err) {
    double *values = draws_of(r, headline, false), *differences = draws_of(r, headline, true);
    int count = sort_draws(values, r->bootstrap.resamples);
    int paired = sort_draws(differences, r->bootstrap.resamples);
    long other = r->headlines[headline].second;
    double tail = (1 - r->bootstrap.confidence) / 2;
    double versus = value_at(second, other);
    const struct {
        const char *suffix;
        double value;
    } parts[] = {
        {"_low", quantile(values, count, tail)},
        {"_high", quantile(values, count, 1 - tail)},
        {"_versus", versus},
        {"_difference", figure.value - versus},
        {"_difference_low", quantile(differences, paired, tail)},
        {"_difference_high", quantile(differences, paired, 1 - tail)},
        {"_p", p_value(differences, paired)},
    };
    for (size_t i = 0; i < (other < 0 ? 2 : COUNT_OF(parts)); i++) {
        figure.value = parts[i].value;
        if (!summary_add(summary, figure, parts[i].suffix, err))
            return false;
    }
    return true;
}

bool bootstrap_summarise(const ScoredSystem *first, const ScoredSystem *second, Bootstrap bootstrap,
                         Pool *pool, Summary *summary, Error *err) {
    if (first->set->clips.count < 2)
        return FAIL(err, "intervals need at least two clips to resample");
    Resampling r = {first, second, .bootstrap = bootstrap};
    Summary whole = {0}, other = {0};
    bool ok = false;
    if (!summarise(first->statistics, NULL, &whole, err))
        goto done;
    if (second && (!pair_clips(&r, err) || !summarise(second->statistics, NULL, &other, err)))
        goto done;
    if (!find_headlines(&r, &whole, &other, err))
        goto done;
    ok = run_jobs_shown(pool, bootstrap.resamples, resample, &r, "resamples", err);
    for (size_t i = 0, headline = 0; ok && i < whole.count; i++)
        ok = summary_add(summary, whole.items[i], "", err) &&
             (!whole.items[i].headline ||
              add_intervals(&r, (int)headline++, whole.items[i], &other, summary, err));
done:
    summary_free(&whole);
    summary_free(&other);
    free(r.first_clip);
    free(r.headlines);
    free(r.draws);
    return ok;
}
