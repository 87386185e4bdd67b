#include "plot/roc.h"

#include "base/memory.h"
#include "plot/chart.h"

enum { MAX_CLASS_CURVES = 20 }; // more could not be told apart

typedef struct {
    Line lines[MAX_CLASS_CURVES + 2];
    int count;
    char title[200];
} Panel;

static bool add_curve(Panel *panel, const Curve *curve, const char *name, bool strong, Error *err) {
    if (!curve->count)
        return true;
    double *x = allocate(2 * curve->count, sizeof *x, err);
    if (!x)
        return false;
    for (size_t i = 0; i < curve->count; i++) {
        x[i] = curve->steps[i].efpr;
        x[curve->count + i] = curve->steps[i].tpr;
    }
    panel->lines[panel->count++] =
        (Line){name, x, x + curve->count, curve->count, .steps = true, .strong = strong};
    return true;
}

// Without `classes` it is the second system, of which only the combined curve is drawn.
static bool add_system(Panel *panel, const ClipStatistics *statistics, int index,
                       const Names *classes, Error *err) {
    const PsdsSetting *s = &statistics->criteria.psds[index];
    int count = statistics->references->class_count;
    Curve *curves = psd_roc(statistics->references, statistics->rocs + index * count, s, NULL, err);
    bool ok = curves;
    if (ok && classes)
        snprintf(panel->title, sizeof panel->title,
                 "%s = %.4f (DTC %g, GTC %g, alpha_CT %g, alpha_ST %g)", s->name,
                 curve_area(&curves[count], s->max_efpr), s->dtc, s->gtc, s->alpha_ct, s->alpha_st);
    bool few = statistics->references->classes_in_use <= MAX_CLASS_CURVES;
    for (int c = 0; ok && classes && few && c < count; c++)
        ok = add_curve(panel, &curves[c], classes->items[c], false, err);
    ok = ok &&
         add_curve(panel, &curves[count], classes ? "PSD-ROC" : "PSD-ROC, versus", classes, err);
    curves_free(curves, count + 1);
    return ok;
}

bool plot_rocs(FILE *out, const ClipStatistics *statistics, const Names *classes,
               const ClipStatistics *versus, Error *err) {
    Panel panels[MAX_PSDS_SETTINGS] = {0};
    LineChart charts[MAX_PSDS_SETTINGS] = {0};
    int count = statistics->criteria.psds_count;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = add_system(&panels[i], statistics, i, classes, err) &&
             (!versus || !versus->rocs || add_system(&panels[i], versus, i, NULL, err));
        charts[i] = (LineChart){panels[i].title,
                                "effective false positives per hour",
                                "true positive rate",
                                .x = {0, statistics->criteria.psds[i].max_efpr},
                                .y = {0, 1},
                                .lines = panels[i].lines,
                                .line_count = panels[i].count};
    }
    if (ok)
        chart_lines(out, charts, count);
    for (int i = 0; i < count; i++)
        for (int line = 0; line < panels[i].count; line++)
            free((double *)panels[i].lines[line].x);
    return ok;
}
