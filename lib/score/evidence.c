#include "score/evidence.h"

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
    Evidence *evidence;
    const Posteriors *posteriors;
    const EventSet *points;
    int point_count;
} RocWork;

static bool fill_class_rocs(void *context, int label, Error *err) {
    const RocWork *work = context;
    const References *references = work->evidence->references;
    const Criteria *criteria = &work->evidence->criteria;
    if (!references->lasting.tracks[label].count)
        return true;
    Roc *rocs[MAX_PSDS_SETTINGS];
    for (int s = 0; s < criteria->psds_count; s++)
        rocs[s] = &work->evidence->rocs[s * references->class_count + label];
    if (work->posteriors && criteria->thresholds)
        return roc_grid(rocs, references, work->posteriors, label, criteria->psds,
                        criteria->psds_count, criteria->thresholds, err);
    bool ok = true;
    for (int s = 0; ok && s < criteria->psds_count; s++) {
        if (work->posteriors)
            ok = roc_sweep(rocs[s], references, label, work->posteriors, label, &criteria->psds[s],
                           criteria->for_resampling, err);
        for (int i = 0; ok && i < work->point_count; i++)
            ok = roc_add_point(rocs[s], references, label, &work->points[i].tracks[label],
                               &criteria->psds[s], err);
    }
    return ok;
}

static bool fill_rocs(RocWork work, Pool *pool, Error *err) {
    Evidence *e = work.evidence;
    int classes = e->references->class_count;
    if (e->references->seconds <= 0)
        return FAIL(err, "the clips have no duration");
    return (e->rocs = allocate(e->criteria.psds_count * classes, sizeof(Roc), err)) &&
           run_jobs(pool, classes, fill_class_rocs, &work, err);
}

bool evidence_add_scores(Evidence *evidence, const Posteriors *posteriors, Pool *pool, Error *err) {
    return fill_rocs((RocWork){evidence, .posteriors = posteriors}, pool, err);
}

bool evidence_add_points(Evidence *evidence, const EventSet *points, int count, Pool *pool,
                         Error *err) {
    return fill_rocs((RocWork){evidence, NULL, points, count}, pool, err);
}

static bool tally_class(Evidence *e, int label, const EventTrack *detections, Pairs *pairs,
                        Error *err) {
    CollarTallies collar = {&e->tallies[MEASURE_COLLAR][label],
                            &e->tallies[MEASURE_ISOLATED][label],
                            &e->tallies[MEASURE_OVERLAPPING][label]};
    return collar_tally(e->references, label, detections, e->criteria.collar, collar, pairs, err) &&
           segment_tally(e->references, label, detections, e->criteria.segment_seconds,
                         &e->tallies[MEASURE_SEGMENT][label], err) &&
           intersection_tally(e->references, label, detections, e->criteria.intersection_share,
                              &e->tallies[MEASURE_INTERSECTION][label], err);
}

bool evidence_add_detections(Evidence *e, const EventSet *detections, Error *err) {
    int classes = e->references->class_count;
    Pairs *pairs = allocate(classes, sizeof *pairs, err);
    bool ok = pairs;
    for (int measure = 0; ok && measure < MEASURE_TAG; measure++)
        ok = (e->tallies[measure] = allocate(classes, sizeof(Tallies), err));
    for (int label = 0; ok && label < classes; label++)
        ok = tally_class(e, label, &detections->tracks[label], &pairs[label], err);
    ok = ok &&
         collar_substitutions(e->references, detections, e->criteria.collar, pairs,
                              &e->collar_substitutions, err) &&
         segment_pairings(e->references, detections, e->criteria.segment_seconds,
                          &e->segment_pairings, err);
    for (int label = 0; pairs && label < classes; label++)
        pairs_free(&pairs[label]);
    free(pairs);
    return ok;
}

static int compare_tags(const void *left, const void *right) {
    const RankedTag *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

static bool rank_tags(Evidence *e, const float *scores, const ClipLabels *weak, int label,
                      Error *err) {
    RankedTag *ranking = e->tags + (size_t)label * e->tagged_clips, *tag = ranking;
    for (int clip = 0; clip < e->references->clip_count; clip++) {
        if (!weak->named[clip])
            continue;
        *tag = (RankedTag){scores[(size_t)clip * e->references->class_count + label], clip, false};
        for (size_t i = weak->first[clip]; i < weak->first[clip + 1]; i++)
            tag->is_true |= weak->events[i].label == label;
        bool found = tag->score > (float)e->criteria.tag_threshold;
        Tally tally = {clip, found && tag->is_true, found && !tag->is_true, tag->is_true};
        if (!tallies_add(&e->tallies[MEASURE_TAG][label], tally, err))
            return false;
        tag++;
    }
    qsort(ranking, e->tagged_clips, sizeof *ranking, compare_tags);
    return true;
}

bool evidence_add_tags(Evidence *e, const float *scores, const ClipLabels *weak, Error *err) {
    int classes = e->references->class_count;
    for (int clip = 0; clip < e->references->clip_count; clip++)
        e->tagged_clips += weak->named[clip];
    bool ok = (e->tags = allocate((size_t)classes * e->tagged_clips, sizeof *e->tags, err)) &&
              (e->tallies[MEASURE_TAG] = allocate(classes, sizeof(Tallies), err));
    for (int label = 0; ok && label < classes; label++)
        ok = rank_tags(e, scores, weak, label, err);
    return ok;
}

void evidence_free(Evidence *e) {
    int classes = e->references ? e->references->class_count : 0;
    for (int i = 0; e->rocs && i < e->criteria.psds_count * classes; i++)
        free(e->rocs[i].items);
    free(e->rocs);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        for (int label = 0; e->tallies[measure] && label < classes; label++)
            free(e->tallies[measure][label].items);
        free(e->tallies[measure]);
    }
    free(e->collar_substitutions.items);
    free(e->segment_pairings.items);
    free(e->tags);
    *e = (Evidence){0};
}
