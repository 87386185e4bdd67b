#include "post/settings_table.h"

#include "base/memory.h"
#include "base/parse.h"
#include "labels/fields.h"
#include "labels/match.h"
#include "labels/table.h"
#include "stream/settings.h"

#define ALL_CLASSES "*"

// The table's columns: the class, and then each class_field.
enum { CLASS, METHOD, LENGTH, THRESHOLD = 6, RELEASE, COLUMN_COUNT = 1 + CLASS_FIELD_COUNT };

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

static bool read_cell(Table *table, int column, ClassSettings *settings, Error *err) {
    Field field = class_field(column - METHOD);
    void *at = (char *)settings + field.offset;
    if (field.type == FIELD_CHOICE)
        return parse_choice(cell(table, column), field.choices, at, err) || table_blame(table, err);
    return table_number(table, table_field(table, column), field.min, field.max, at, err);
}

static bool read_class(Table *table, ClassSettings *settings, Error *err) {
    for (int column = METHOD; column < COLUMN_COUNT; column++)
        if (*cell(table, column) && !read_cell(table, column, settings, err))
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
    for (int column = METHOD; column < COLUMN_COUNT; column++)
        if (table_field(table, column) >= 0)
            return true;
    return FAIL(err, "%s: no column is a setting, such as threshold or length", path);
}

bool settings_table_read(const char *path, const Names *classes, ClassSettings *settings,
                         Error *err) {
    Column columns[COLUMN_COUNT] = {{"event_label|class|label", false}};
    for (int column = METHOD; column < COLUMN_COUNT; column++)
        columns[column] = (Column){class_field(column - METHOD).key, true};
    columns[LENGTH] = (Column){"length|median", true};
    TableFormat format = {.columns = columns, .column_count = COLUMN_COUNT};
    Table *table = table_open(path, &format, err);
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

void settings_table_write(FILE *out, const Names *classes, const ClassSettings *settings) {
    for (int c = -1; c < classes->count; c++) {
        tsv_put(out, c < 0 ? "event_label" : classes->items[c]);
        for (int i = 0; i < CLASS_FIELD_COUNT; i++) {
            Field field = class_field(i);
            fprintf(out, "\t%s", c < 0 ? field.key : field_text(&field, &settings[c]).text);
        }
        fputc('\n', out);
    }
}
