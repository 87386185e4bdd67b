#include "text/rows.h"

#include <float.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/labels.h"
#include "post/settings_table.h"
#include "stream/record.h"

enum { ONSET, OFFSET, FILENAME };
static const Column COLUMNS[] = {{"onset", false}, {"offset", false}, {"filename", true}};

// The float nearest to any number below this is finite.
static const double MAX_VALUE = FLT_MAX * (1 + 2e-8);

static bool is_value(const Table *table, int field) {
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
        if (table_field(table, (int)column) == field)
            return false;
    return *table_heading(table, field); // pandas gives its index no heading
}

bool rows_open(Rows *rows, const char *path, CommentHandler *comment, void *context, Error *err) {
    TableFormat format = {COLUMNS, COUNT_OF(COLUMNS), .comment = comment, .context = context};
    const char *base = path_base(path);
    rows->path = strcmp(path, "-") == 0 ? "stdin" : path;
    rows->clip = format_text(err, "%.*s", (int)(path_extension(base) - base), base);
    if (!rows->clip || !(rows->table = table_open(path, &format, err)))
        return false;
    int width = table_width(rows->table);
    rows->fields = allocate(width, sizeof *rows->fields, err);
    rows->values = allocate_floats(width, err);
    if (!rows->fields || !rows->values)
        return false;
    for (int field = 0; field < width; field++) {
        const char *heading = table_heading(rows->table, field);
        if (!is_value(rows->table, field))
            continue;
        if (names_find(&rows->headings, heading) >= 0)
            return FAIL_AT(rows->table, err, "two columns are called \"%s\"", heading);
        rows->fields[rows->headings.count] = field;
        if (names_add(&rows->headings, heading, err) < 0)
            return false;
    }
    if (rows->headings.count > (rows_are_numbered(rows) ? MAX_WIDTH : MAX_CLASSES))
        return FAIL_AT(rows->table, err, "more columns than a stream can hold");
    return rows->headings.count || FAIL_AT(rows->table, err, "no columns of values");
}

bool rows_are_numbered(const Rows *rows) {
    for (int i = 0; i < rows->headings.count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        if (strcmp(rows->headings.items[i], number) != 0)
            return false;
    }
    return true;
}

bool rows_order(Rows *rows, const Names *classes, Error *err) {
    for (int c = 0; c < classes->count; c++)
        rows->fields[c] = -1;
    for (int field = 0; field < table_width(rows->table); field++) {
        if (!is_value(rows->table, field))
            continue;
        int c = class_require(classes, table_heading(rows->table, field), err);
        if (c < 0)
            return FAIL_IN(err, "%s", rows->path);
        if (rows->fields[c] >= 0)
            return FAIL(err, "%s: two columns are class \"%s\"", rows->path, classes->items[c]);
        rows->fields[c] = field;
    }
    return true;
}

bool rows_parse(Rows *rows, Row *row, Error *err) {
    Table *table = rows->table;
    row->values = rows->values;
    int filename = table_field(table, FILENAME);
    row->clip = filename >= 0 ? table_text(table, filename) : rows->clip;
    row->line = table_line(table);
    if (!*row->clip)
        return FAIL_AT(table, err, "the filename is empty");
    if (!table_number(table, table_field(table, ONSET), 0, MAX_LABEL_SECONDS, &row->onset, err) ||
        !table_number(table, table_field(table, OFFSET), row->onset, MAX_LABEL_SECONDS,
                      &row->offset, err))
        return false;
    for (int i = 0; i < rows->headings.count; i++) {
        double value;
        if (!table_number(table, rows->fields[i], -MAX_VALUE, MAX_VALUE, &value, err))
            return false;
        rows->values[i] = (float)value;
    }
    return true;
}

void rows_close(Rows *rows) {
    table_close(rows->table);
    names_free(&rows->headings);
    free(rows->clip);
    free(rows->fields);
    free(rows->values);
    *rows = (Rows){0};
}
