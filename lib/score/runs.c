#include "score/runs.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "labels/table.h"
#include "score/print.h"

static int runs_of(const Runs *runs, int system) {
    for (size_t i = runs->count; i-- > 0;)
        if (runs->readings[i].system == system)
            return runs->readings[i].run + 1;
    return 0;
}

static bool read_figure(Runs *runs, Table *table, int system, int run, Error *err) {
    if (strcmp(table_text(table, 0), VERSION_FIGURE) == 0)
        return true;
    struct Reading reading = {system, run, names_add(&runs->figures, table_text(table, 0), err),
                              NAN};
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
    int run = runs_of(runs, system);
    bool ok = table, found = true;
    while (ok && found)
        ok = table_next(table, &found, err) &&
             (!found || read_figure(runs, table, system, run, err));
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

bool runs_subtract(Runs *runs, int baseline, Error *err) {
    const size_t count = (size_t)runs_of(runs, baseline), figures = (size_t)runs->figures.count;
    for (int system = 0; system < runs->systems.count; system++)
        if ((size_t)runs_of(runs, system) != count)
            return FAIL(err, "%s: %d runs cannot be paired with the %zu of %s",
                        runs->systems.items[system], runs_of(runs, system), count,
                        runs->systems.items[baseline]);
    double *base = allocate(count * figures, sizeof *base, err); // [run][figure]
    if (!base)
        return false;
    for (size_t i = 0; i < count * figures; i++)
        base[i] = NAN;
    struct Reading *end = runs->readings + runs->count;
    for (const struct Reading *r = runs->readings; r < end; r++)
        if (r->system == baseline)
            base[r->run * figures + r->figure] = r->value;
    for (struct Reading *r = runs->readings; r < end; r++)
        r->value -= base[r->run * figures + r->figure];
    free(base);
    return true;
}
