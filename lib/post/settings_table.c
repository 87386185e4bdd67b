#include "post/settings_table.h"

#include "base/memory.h"
#include "base/parse.h"
#include "labels/fields.h"
#include "labels/match.h"
#include "labels/table.h"
#include "stream/settings.h"

#define ALL_CLASSES "*"

// After the class, in the order of SMOOTHING_FIELDS and DECISION_FIELDS.
enum { CLASS, METHOD, LENGTH, THRESHOLD = 6, RELEASE };
static const Column COLUMNS[] = {
    {"event_label|class|label", false},
    {"method", true},
    {"length|median", true},
    {"box_difference", true},
    {"box_ratio", true},
    {"tag_gate", true},
    {"threshold", true},
    {"release", true},
    {"merge_gap", true},
    {"min_duration", true},
};

int class_require(const Names *classes, const char *name, Error *err) {
    int index = class_find(classes, name);
    if (index < 0)
        error_set(err, "class \"%s\" is not among", name);
    for (int c = 0; index < 0 && c < classes->count; c++)
        error_set(err, "%s%s %s", err->text, c ? "," : "", classes->items[c]);
    return index;
}

static const char *cell(const Table *table, int column) {
    return table_text(table, table_field(table, column));
}

static bool read_fields(Table *table, int column, const Field *fields, void *settings, Error *err) {
    for (const Field *field = fields; field->key; field++, column++) {
        void *at = (char *)settings + field->offset;
        if (!*cell(table, column))
            continue;
        if (field->type == FIELD_CHOICE
                ? !parse_choice(cell(table, column), field->choices, at, err) &&
                      !table_blame(table, err)
                : !table_number(table, table_field(table, column), field->min, field->max, at, err))
            return false;
    }
    return true;
}

static bool read_class(Table *table, ClassSettings *settings, Error *err) {
    if (!read_fields(table, METHOD, SMOOTHING_FIELDS, &settings->smoothing, err) ||
        !read_fields(table, THRESHOLD, DECISION_FIELDS, &settings->decision, err))
        return false;
    if (*cell(table, LENGTH) && !*cell(table, METHOD) && settings->smoothing.method == SMOOTH_NONE)
        settings->smoothing.method = SMOOTH_MEDIAN;
    if (*cell(table, THRESHOLD) && !*cell(table, RELEASE))
        settings->decision.release = settings->decision.threshold;
    return decision_check(&settings->decision, err) || table_blame(table, err);
}

static bool read_row(Table *table, const Names *classes, bool *named, ClassSettings *settings,
                     Error *err) {
    const char *name = cell(table, CLASS);
    if (strcmp(name, ALL_CLASSES) == 0 && names_find(classes, name) < 0) {
        for (int c = 0; c < classes->count; c++)
            if (!named[c] && !read_class(table, &settings[c], err))
                return false;
        return true;
    }
    int c = class_require(classes, name, err);
    if (c < 0)
        return table_blame(table, err);
    if (named[c])
        return FAIL_AT(table, err, "class \"%s\" has a row already", name);
    named[c] = true;
    return read_class(table, &settings[c], err);
}

static bool has_settings(const Table *table, const char *path, Error *err) {
    for (int column = METHOD; column < (int)COUNT_OF(COLUMNS); column++)
        if (table_field(table, column) >= 0)
            return true;
    return FAIL(err, "%s: no column is a setting, such as threshold or length", path);
}

bool settings_table_read(const char *path, const Names *classes, ClassSettings *settings,
                         Error *err) {
    Table *table = table_open(
        path, &(TableFormat){.columns = COLUMNS, .column_count = COUNT_OF(COLUMNS)}, err);
    bool *named = table ? allocate(classes->count, sizeof *named, err) : NULL;
    bool ok = named && has_settings(table, path, err);
    for (bool found = true, first = true; ok && found; first = false)
        ok = table_next(table, &found, err) &&
             (found ? read_row(table, classes, named, settings, err)
                    : !first || FAIL(err, "%s: no rows of settings", path));
    free(named);
    table_close(table);
    return ok;
}

// Without settings, their names.
static void write_fields(FILE *out, const Field *fields, const void *settings) {
    for (const Field *field = fields; field->key; field++)
        fprintf(out, "\t%s", settings ? field_text(field, settings).text : field->key);
}

void settings_table_write(FILE *out, const Names *classes, const ClassSettings *settings) {
    for (int c = -1; c < classes->count; c++) {
        tsv_put(out, c < 0 ? "event_label" : classes->items[c]);
        write_fields(out, SMOOTHING_FIELDS, c < 0 ? NULL : &settings[c].smoothing);
        write_fields(out, DECISION_FIELDS, c < 0 ? NULL : &settings[c].decision);
        fputc('\n', out);
    }
}
