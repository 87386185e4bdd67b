#include "score/runs_table.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "labels/fields.h"

// The chance that Student's |t| is below sqrt(freedom) tan(angle): a finite series in the cosine.
static double t_within(double angle, int freedom) {
    const int odd = freedom % 2;
    double term = odd ? cos(angle) : 1, sum = 0;
    for (int power = odd; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

// Half the width of the mean's 95% interval.
static double margin(Spread spread) {
    if (spread.runs < 2)
        return NAN;
    double angle = 0;
    for (int bit = 1; bit <= 50; bit++)
        if (t_within(angle + ldexp(M_PI_2, -bit), spread.runs - 1) < 0.95)
            angle += ldexp(M_PI_2, -bit);
    return sqrt(spread.runs - 1) * tan(angle) * spread.deviation / sqrt(spread.runs);
}

typedef struct {
    FILE *out;
    const Runs *runs;
    const Names *figures;
    bool per_class, intervals, deviations;
} Layout;

static int run_count(const Layout *layout, int system) {
    int most = 0;
    for (int f = 0; f < layout->figures->count; f++) {
        int runs = runs_spread(layout->runs, system, layout->figures->items[f], NULL).runs;
        most = MAX(most, runs);
    }
    return most;
}

static void print_number(FILE *out, double value) {
    if (isnan(value))
        fputs("\tn/a", out);
    else
        fprintf(out, "\t%.6f", value);
}

// A figure's name may hold a class's, so it is written as any name is.
static bool print_heading(FILE *out, const char *figure, const char *suffix, Error *err) {
    char *heading = format_text(err, "%s%s", figure, suffix);
    if (!heading)
        return false;
    fputc('\t', out);
    tsv_put(out, heading);
    free(heading);
    return true;
}

static bool print_header(const Layout *layout, Error *err) {
    const char *const suffixes[] = {"", layout->intervals ? "_low" : "_sd", "_high"};
    int count = layout->intervals ? 3 : 1 + layout->deviations;
    fputs(layout->per_class ? "system\tclass\truns" : "system\truns", layout->out);
    for (int f = 0; f < layout->figures->count; f++)
        for (int i = 0; i < count; i++)
            if (!print_heading(layout->out, layout->figures->items[f], suffixes[i], err))
                return false;
    fputc('\n', layout->out);
    return true;
}

static void print_row(const Layout *layout, int system, const char *class) {
    tsv_put(layout->out, layout->runs->systems.items[system]);
    if (layout->per_class) {
        fputc('\t', layout->out);
        tsv_put(layout->out, class ? class : "average");
    }
    fprintf(layout->out, "\t%d", run_count(layout, system));
    for (int f = 0; f < layout->figures->count; f++) {
        Spread spread = runs_spread(layout->runs, system, layout->figures->items[f], class);
        print_number(layout->out, spread.mean);
        if (layout->intervals) {
            print_number(layout->out, spread.mean - margin(spread));
            print_number(layout->out, spread.mean + margin(spread));
        } else if (layout->deviations) {
            print_number(layout->out, spread.deviation);
        }
    }
    fputc('\n', layout->out);
}

static bool list_classes(const Runs *runs, Names *classes, Error *err) {
    for (int f = 0; f < runs->figures.count; f++) {
        const char *slash = strchr(runs->figures.items[f], '/');
        if (slash && names_add(classes, slash + 1, err) < 0)
            return false;
    }
    return classes->count || FAIL(err, "no figures per class: score with --per-class");
}

bool runs_print(FILE *out, const Runs *runs, const Names *figures, bool per_class, int baseline,
                Error *err) {
    Layout layout = {out, runs, figures, per_class, baseline >= 0, false};
    for (int system = 0; system < runs->systems.count; system++) {
        if (!run_count(&layout, system))
            return FAIL(err, "%s: it has none of the figures", runs->systems.items[system]);
        layout.deviations |= run_count(&layout, system) > 1;
    }
    Names classes = {0};
    bool ok = !per_class || list_classes(runs, &classes, err);
    ok = ok && print_header(&layout, err);
    for (int system = 0; ok && system < runs->systems.count; system++)
        for (int c = 0; system != baseline && c <= classes.count; c++)
            print_row(&layout, system, c < classes.count ? classes.items[c] : NULL);
    names_free(&classes);
    return ok;
}
