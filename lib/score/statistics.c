#include "score/statistics.h"

#include "base/jobs.h"
#include "base/memory.h"
#include "score/intersection.h"
#include "score/segment.h"
#include "score/sweep.h"

Criteria criteria_default(void) {
    return (Criteria){.psds = {PSDS1, PSDS2},
                      .psds_count = 2,
                      .collar = {0.2, 0.2},
                      .segment_seconds = 1,
                      .intersection_share = 0.5,
                      .tag_threshold = 0.5};
}

typedef struct {
    ClipStatistics *statistics;
    const Posteriors *posteriors;
    const EventSet *points;
    int point_count;
} RocWork;

static bool fill_class_rocs(void *context, int label, Error *err) {
    const RocWork *work = context;
    const References *references = work->statistics->references;
    const Criteria *criteria = &work->statistics->criteria;
    if (!references->lasting.tracks[label].count)
        return true;
    Roc *rocs[MAX_PSDS_SETTINGS];
    for (int s = 0; s < criteria->psds_count; s++)
        rocs[s] = &work->statistics->rocs[s * references->class_count + label];
    if (work->posteriors && criteria->thresholds)
        return roc_grid(rocs, references, work->posteriors, label, criteria->psds,
                        criteria->psds_count, criteria->thresholds, err);
    if (work->posteriors)
        return roc_sweep(rocs, references, label, work->posteriors, label, criteria->psds,
                         criteria->psds_count, criteria->for_resampling, err);
    bool ok = true;
    for (int s = 0; ok && s < criteria->psds_count; s++) {
        for (int i = 0; ok && i < work->point_count; i++)
            ok = roc_add_point(rocs[s], references, label, &work->points[i].tracks[label],
                               &criteria->psds[s], err);
    }
    return ok;
}

static bool fill_rocs(RocWork work, Pool *pool, Error *err) {
    ClipStatistics *s = work.statistics;
    int classes = s->references->class_count;
    if (s->references->seconds <= 0)
        return FAIL(err, "the clips have no duration");
    return (s->rocs = allocate(s->criteria.psds_count * classes, sizeof(Roc), err)) &&
           run_jobs(pool, classes, fill_class_rocs, &work, err);
}

bool statistics_add_scores(ClipStatistics *statistics, const Posteriors *posteriors, Pool *pool,
                           Error *err) {
    return fill_rocs((RocWork){statistics, .posteriors = posteriors}, pool, err);
}

bool statistics_add_points(ClipStatistics *statistics, const EventSet *points, int count,
                           Pool *pool, Error *err) {
    return fill_rocs((RocWork){statistics, NULL, points, count}, pool, err);
}

static bool tally_class(ClipStatistics *s, int label, const EventTrack *detections, Pairs *pairs,
                        Error *err) {
    CollarTallies collar = {&s->tallies[MEASURE_COLLAR][label],
                            &s->tallies[MEASURE_ISOLATED][label],
                            &s->tallies[MEASURE_OVERLAPPING][label]};
    return collar_tally(s->references, label, detections, s->criteria.collar, collar, pairs, err) &&
           segment_tally(s->references, label, detections, s->criteria.segment_seconds,
                         &s->tallies[MEASURE_SEGMENT][label], err) &&
           intersection_tally(s->references, label, detections, s->criteria.intersection_share,
                              &s->tallies[MEASURE_INTERSECTION][label], err);
}

bool statistics_add_detections(ClipStatistics *s, const EventSet *detections, Error *err) {
    int classes = s->references->class_count;
    Pairs *pairs = allocate(classes, sizeof *pairs, err);
    bool ok = pairs;
    for (int measure = 0; ok && measure < MEASURE_TAG; measure++)
        ok = (s->tallies[measure] = allocate(classes, sizeof(Tallies), err));
    for (int label = 0; ok && label < classes; label++)
        ok = tally_class(s, label, &detections->tracks[label], &pairs[label], err);
    ok = ok &&
         collar_substitutions(s->references, detections, s->criteria.collar, pairs,
                              &s->collar_substitutions, err) &&
         segment_pairings(s->references, detections, s->criteria.segment_seconds,
                          &s->segment_pairings, err);
    for (int label = 0; pairs && label < classes; label++)
        pairs_free(&pairs[label]);
    free(pairs);
    return ok;
}

bool has_tag(const ClipLabels *weak, int clip, int label) {
    for (size_t i = weak->first[clip]; i < weak->first[clip + 1]; i++)
        if (weak->events[i].label == label)
            return true;
    return false;
}

static int compare_tags(const void *left, const void *right) {
    const RankedTag *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

static bool rank_tags(ClipStatistics *s, const float *scores, const ClipLabels *weak, int label,
                      Error *err) {
    RankedTag *ranking = s->tags + (size_t)label * s->tagged_clips, *tag = ranking;
    for (int clip = 0; clip < s->references->clip_count; clip++) {
        if (!weak->named[clip])
            continue;
        *tag = (RankedTag){scores[(size_t)clip * s->references->class_count + label], clip, false};
        tag->is_true = has_tag(weak, clip, label);
        bool found = tag->score > (float)s->criteria.tag_threshold;
        Tally tally = {clip, found && tag->is_true, found && !tag->is_true, tag->is_true};
        if (!tallies_add(&s->tallies[MEASURE_TAG][label], tally, err))
            return false;
        tag++;
    }
    qsort(ranking, s->tagged_clips, sizeof *ranking, compare_tags);
    return true;
}

bool statistics_add_tags(ClipStatistics *s, const float *scores, const ClipLabels *weak,
                         Error *err) {
    int classes = s->references->class_count;
    for (int clip = 0; clip < s->references->clip_count; clip++)
        s->tagged_clips += weak->named[clip];
    bool ok = (s->tags = allocate((size_t)classes * s->tagged_clips, sizeof *s->tags, err)) &&
              (s->tallies[MEASURE_TAG] = allocate(classes, sizeof(Tallies), err));
    for (int label = 0; ok && label < classes; label++)
        ok = rank_tags(s, scores, weak, label, err);
    return ok;
}

void statistics_free(ClipStatistics *s) {
    int classes = s->references ? s->references->class_count : 0;
    for (int i = 0; s->rocs && i < s->criteria.psds_count * classes; i++)
        free(s->rocs[i].items);
    free(s->rocs);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        for (int label = 0; s->tallies[measure] && label < classes; label++)
            free(s->tallies[measure][label].items);
        free(s->tallies[measure]);
    }
    free(s->collar_substitutions.items);
    free(s->segment_pairings.items);
    free(s->tags);
    *s = (ClipStatistics){0};
}
