#include "score/roc.h"

#include <math.h>

#include "base/memory.h"

const PsdsSetting PSDS1 = {"psds1", .dtc = 0.7, .gtc = 0.7, .alpha_st = 1, .max_efpr = 100};
const PsdsSetting PSDS2 = {"psds2", 0.1, 0.1, 0.3, .alpha_ct = 0.5, .alpha_st = 1, .max_efpr = 100};

double false_positive_cost(const References *references) {
    return 3600 / references->seconds;
}

double cross_trigger_cost(const References *references, const PsdsSetting *setting, int other) {
    return setting->alpha_ct * 3600 / references->class_seconds[other] /
           MAX(1, references->classes_in_use - 1);
}

// cheapest[h] becomes the lowest eFPR of a point with h hits.
static void find_cheapest(const Roc *roc, Weights weights, double scale, double *cheapest) {
    double cost = 0;
    long hits = 0;
    for (size_t i = 0; i < roc->count; i++) {
        Change change = roc->items[i];
        int weight = weight_of(weights, change.clip);
        cost += weight * change.cost;
        hits += weight * change.hits;
        if (change.point != POINT_OPEN && scale * cost < cheapest[hits])
            cheapest[hits] = MAX(0, scale * cost);
        if (change.point == POINT_CLOSED)
            cost = 0, hits = 0;
    }
}

bool class_curve(const References *references, int label, const Roc *roc, double max_efpr,
                 Weights weights, Curve *curve, Error *err) {
    *curve = (Curve){0};
    size_t count = 0;
    double seconds = 0;
    for (int clip = 0; clip < references->clip_count; clip++) {
        count += (size_t)weight_of(weights, clip) *
                 track_spans(&references->lasting.tracks[label], clip).count;
        seconds += weight_of(weights, clip) * references->durations[clip];
    }
    if (!count)
        return true;
    double *cheapest = allocate(count + 1, sizeof *cheapest, err);
    bool ok = cheapest && (curve->steps = allocate(count + 1, sizeof *curve->steps, err));
    if (ok) {
        for (size_t hits = 1; hits <= count; hits++)
            cheapest[hits] = INFINITY;
        find_cheapest(roc, weights, references->seconds / seconds, cheapest);
        for (size_t hits = 0; hits <= count; hits++) {
            if (cheapest[hits] > max_efpr)
                continue;
            while (curve->count && curve->steps[curve->count - 1].efpr >= cheapest[hits])
                curve->count--;
            curve->steps[curve->count++] = (struct Step){cheapest[hits], (double)hits / count};
        }
    }
    free(cheapest);
    return ok;
}

// `at` holds each class's current step.
static double effective_tpr(const Curve *classes, const size_t *at, int class_count,
                            double alpha_st) {
    double sum = 0, squares = 0;
    int used = 0;
    for (int c = 0; c < class_count; c++) {
        used += classes[c].count > 0;
        sum += classes[c].count ? classes[c].steps[at[c]].tpr : 0;
    }
    for (int c = 0; c < class_count; c++) {
        double deviation = classes[c].count ? classes[c].steps[at[c]].tpr - sum / used : 0;
        squares += deviation * deviation;
    }
    return MAX(0, sum / used - alpha_st * sqrt(squares / used));
}

bool combined_curve(const Curve *classes, int class_count, double alpha_st, Curve *curve,
                    Error *err) {
    size_t total = 0;
    for (int c = 0; c < class_count; c++)
        total += classes[c].count;
    size_t *at = allocate(class_count, sizeof *at, err);
    *curve = (Curve){.steps = at ? allocate(total, sizeof *curve->steps, err) : NULL};
    for (double efpr = 0; curve->steps && total && efpr < INFINITY;) {
        double next = INFINITY;
        for (int c = 0; c < class_count; c++) {
            at[c] += at[c] + 1 < classes[c].count && classes[c].steps[at[c] + 1].efpr <= efpr;
            if (at[c] + 1 < classes[c].count)
                next = MIN(next, classes[c].steps[at[c] + 1].efpr);
        }
        curve->steps[curve->count++] =
            (struct Step){efpr, effective_tpr(classes, at, class_count, alpha_st)};
        efpr = next;
    }
    free(at);
    return curve->steps;
}

double curve_area(const Curve *curve, double max_efpr) {
    double area = 0;
    for (size_t i = 0; i < curve->count; i++) {
        double end = i + 1 < curve->count ? curve->steps[i + 1].efpr : max_efpr;
        area += (end - curve->steps[i].efpr) * curve->steps[i].tpr;
    }
    return curve->count ? area / max_efpr : NAN;
}

Curve *psd_roc(const References *references, const Roc *rocs, const PsdsSetting *setting,
               Weights weights, Error *err) {
    int count = references->class_count;
    Curve *curves = allocate(count + 1, sizeof *curves, err);
    bool ok = curves;
    for (int c = 0; ok && c < count; c++)
        ok = class_curve(references, c, &rocs[c], setting->max_efpr, weights, &curves[c], err);
    if (ok && combined_curve(curves, count, setting->alpha_st, &curves[count], err))
        return curves;
    curves_free(curves, count + 1);
    return NULL;
}

void curves_free(Curve *curves, int count) {
    for (int i = 0; curves && i < count; i++)
        free(curves[i].steps);
    free(curves);
}
