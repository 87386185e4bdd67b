#include "tune/objective.h"

#include <math.h>

#include "base/memory.h"
#include "score/intersection.h"
#include "score/segment.h"
#include "score/sweep.h"
#include "tune/replay.h"

static bool class_f1(const Slice *slice, int label, const EventTrack *detections, int metric,
                     double *f1, Error *err) {
    const References *r = slice->references;
    const Criteria *c = slice->criteria;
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

bool objective_f1(Slice *slice, int metric, Decision decision, double *value, Error *err) {
    int count = slice->scores.header.width;
    for (int c = 0; c < count; c++)
        slice->scores.header.decisions[c] = decision;
    EventSet detections = {0};
    double *f1 = allocate(count, sizeof *f1, err);
    bool ok = f1 && events_create(&detections, count, err) &&
              replay_decisions(&slice->scores, &detections, err);
    for (int c = 0; ok && c < count; c++)
        ok = class_f1(slice, slice->first + c, &detections.tracks[c], metric, &f1[c], err);
    *value = ok ? macro_mean(f1, count) : NAN;
    events_free(&detections);
    free(f1);
    return ok;
}

bool objective_psds(const Slice *slice, int metric, double *value, Error *err) {
    const PsdsSetting *setting = metric == METRIC_PSDS1 ? &PSDS1 : &PSDS2;
    int count = slice->scores.header.width;
    Curve *curves = allocate(count + 1, sizeof *curves, err);
    bool ok = curves;
    for (int c = 0; ok && c < count; c++) {
        int label = slice->first + c;
        Roc roc = {0};
        ok = roc_sweep(&roc, slice->references, label, &slice->scores, c, setting, false, err) &&
             class_curve(slice->references, label, &roc, setting->max_efpr, NULL, &curves[c], err);
        free(roc.items);
    }
    ok = ok && combined_curve(curves, count, setting->alpha_st, &curves[count], err);
    *value = ok ? curve_area(&curves[count], setting->max_efpr) : NAN;
    curves_free(curves, count + 1);
    return ok;
}
