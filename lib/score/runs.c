#include "score/runs.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "labels/fields.h"
#include "labels/table.h"

static bool read_figure(Runs *runs, Table *table, int system, Error *err) {
    struct Reading reading = {system, names_add(&runs->figures, table_text(table, 0), err), NAN};
    if (reading.figure < 0 || !RESERVE(runs->readings, runs->capacity, runs->count + 1, err) ||
        (strcmp(table_text(table, 1), "n/a") != 0 &&
         !table_number(table, 1, -DBL_MAX, DBL_MAX, &reading.value, err)))
        return false;
    runs->readings[runs->count++] = reading;
    return true;
}

bool runs_add(Runs *runs, const char *operand, Error *err) {
    static const Column columns[] = {{"name", false}, {"value", false}};
    int length = (int)strcspn(operand, "=");
    const char *path = operand[length] ? operand + length + 1 : operand;
    char *name = format_text(err, "%.*s", length, operand);
    int system = name ? names_add(&runs->systems, name, err) : -1;
    free(name);
    const TableFormat format = {columns, COUNT_OF(columns), .header_optional = true};
    Table *table = system < 0 ? NULL : table_open(path, &format, err);
    size_t before = runs->count;
    bool ok = table, found = true;
    while (ok && found)
        ok = table_next(table, &found, err) && (!found || read_figure(runs, table, system, err));
    table_close(table);
    return ok && (runs->count > before || FAIL(err, "%s: no scores", path));
}

void runs_free(Runs *runs) {
    names_free(&runs->systems);
    names_free(&runs->figures);
    free(runs->readings);
    *runs = (Runs){0};
}

Spread runs_spread(const Runs *runs, int system, const char *figure, const char *class) {
    Error ignored;
    char *name = class ? format_text(&ignored, "%s/%s", figure, class) : NULL;
    int wanted = class && !name ? -1 : names_find(&runs->figures, class ? name : figure), count = 0;
    free(name);
    double mean = 0, squares = 0; // Welford's method
    for (const struct Reading *r = runs->readings; r < runs->readings + runs->count; r++) {
        if (r->system != system || r->figure != wanted || isnan(r->value))
            continue;
        double step = r->value - mean;
        mean += step / ++count;
        squares += step * (r->value - mean);
    }
    return (Spread){count ? mean : NAN, count > 1 ? sqrt(squares / (count - 1)) : NAN, count};
}

typedef struct {
    FILE *out;
    const Runs *runs;
    const Names *figures;
    bool per_class, deviations;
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

static void print_header(const Layout *layout) {
    fputs(layout->per_class ? "system\tclass\truns" : "system\truns", layout->out);
    for (int f = 0; f < layout->figures->count; f++) {
        fprintf(layout->out, "\t%s", layout->figures->items[f]);
        if (layout->deviations)
            fprintf(layout->out, "\t%s_sd", layout->figures->items[f]);
    }
    fputc('\n', layout->out);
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
        if (layout->deviations)
            print_number(layout->out, spread.deviation);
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

bool runs_print(FILE *out, const Runs *runs, const Names *figures, bool per_class, Error *err) {
    Layout layout = {out, runs, figures, per_class, false};
    for (int system = 0; system < runs->systems.count; system++) {
        if (!run_count(&layout, system))
            return FAIL(err, "%s: it has none of the figures", runs->systems.items[system]);
        layout.deviations |= run_count(&layout, system) > 1;
    }
    Names classes = {0};
    bool ok = !per_class || list_classes(runs, &classes, err);
    if (ok)
        print_header(&layout);
    for (int system = 0; ok && system < runs->systems.count; system++)
        for (int c = 0; c <= classes.count; c++)
            print_row(&layout, system, c < classes.count ? classes.items[c] : NULL);
    names_free(&classes);
    return ok;
}
