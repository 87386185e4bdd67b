#include "tune/objective.h"

#include <math.h>

#include "base/memory.h"
#include "evaluate/replay.h"
#include "score/intersection.h"
#include "score/segment.h"
#include "score/sweep.h"

static double tag_f1(const ClassSubset *subset, int label, const EventTrack *detections) {
    Counts counts = {0};
    for (int clip = 0; clip < subset->references->clip_count; clip++) {
        if (!subset->weak->named[clip])
            continue;
        bool is_true = has_tag(subset->weak, clip, label);
        bool found = track_spans(detections, clip).count > 0;
        counts.references += is_true;
        counts.hits += found && is_true;
        counts.false_alarms += found && !is_true;
    }
    return counts_f1(counts);
}

static bool class_f1(const ClassSubset *subset, int label, const EventTrack *detections, int metric,
                     double *f1, Error *err) {
    if (metric == METRIC_TAG) {
        *f1 = tag_f1(subset, label, detections);
        return true;
    }
    const References *r = subset->references;
    const Criteria *c = subset->criteria;
    Tallies tallies = {0};
    Pairs pairs = {0};
    bool ok;
    if (metric == METRIC_COLLAR)
        ok = collar_tally(r, label, detections, c->collar, (CollarTallies){.all = &tallies}, &pairs,
                          err);
    else if (metric == METRIC_SEGMENT)
        ok = segment_tally(r, label, detections, c->segment_seconds, &tallies, err);
    else
        ok = intersection_tally(r, label, detections, c->intersection_share, &tallies, err);
    *f1 = counts_f1(tallies_sum(&tallies, NULL));
    pairs_free(&pairs);
    free(tallies.items);
    return ok;
}

bool objective_f1(ClassSubset *subset, int metric, Decision decision, double *value, Error *err) {
    int count = subset->scores.header.width;
    for (int c = 0; c < count; c++)
        subset->scores.header.decisions[c] = decision;
    EventSet detections = {0};
    double *f1 = allocate(count, sizeof *f1, err);
    bool ok = f1 && events_create(&detections, count, err) &&
              replay_decisions(&subset->scores, &detections, err);
    for (int c = 0; ok && c < count; c++)
        ok = class_f1(subset, subset->first + c, &detections.tracks[c], metric, &f1[c], err);
    *value = ok ? macro_mean(f1, count) : NAN;
    events_free(&detections);
    free(f1);
    return ok;
}

bool objective_psds(const ClassSubset *subset, int metric, double *value, Error *err) {
    const PsdsSetting *setting = metric == METRIC_PSDS1 ? &PSDS1 : &PSDS2;
    int count = subset->scores.header.width;
    Curve *curves = allocate(count + 1, sizeof *curves, err);
    bool ok = curves;
    for (int c = 0; ok && c < count; c++) {
        int label = subset->first + c;
        Roc roc = {0};
        ok = roc_sweep(&(Roc *){&roc}, subset->references, label, &subset->scores, c, setting, 1,
                       false, err) &&
             class_curve(subset->references, label, &roc, setting->max_efpr, NULL, &curves[c], err);
        free(roc.items);
    }
    ok = ok && combined_curve(curves, count, setting->alpha_st, &curves[count], err);
    *value = ok ? curve_area(&curves[count], setting->max_efpr) : NAN;
    curves_free(curves, count + 1);
    return ok;
}
