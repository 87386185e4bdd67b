#include "labels/table.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "labels/decimal.h"
#include "labels/fields.h"
#include "labels/lines.h"

enum { MAX_TITLE_LINES = 1000, MAX_LINES_IN_ROW = 100 };
static const char SEPARATORS[] = "\t;,|";

struct Table {
    const char *path;
    TableFormat format;
    Lines lines;
    int line; // where the row starts
    char separator, decimal_mark;
    Fields header, row;
    char *header_text, *row_text;
    bool row_waits; // the first row of a table without header is already split
    int *fields;    // per column
};

bool table_blame(const Table *table, Error *err) {
    return FAIL_IN(err, "%s:%d", table->path, table->line);
}

static const char *skip_punctuation(const char *text, const char *stops) {
    while (*text && !strchr(stops, *text) && !isalnum((unsigned char)*text))
        text++;
    return text;
}

// `name` ends at a bar.
static bool heading_is(const char *heading, const char *name) {
    for (;; heading++, name++) {
        heading = skip_punctuation(heading, "([");
        name = skip_punctuation(name, "|");
        bool heading_ended = !isalnum((unsigned char)*heading), name_ended = !*name || *name == '|';
        if (heading_ended || name_ended)
            return heading_ended && name_ended;
        if (tolower((unsigned char)*heading) != tolower((unsigned char)*name))
            return false;
    }
}

// Earlier names win, so that a class called "start" is not taken for the onset.
static int find_heading(const Fields *header, const char *names) {
    for (const char *name = names; name; name = strchr(name + 1, '|'))
        for (int field = 0; field < header->count; field++)
            if (heading_is(header->items[field], name + (*name == '|')))
                return field;
    return -1;
}

// The line that came closest to being the header, for the message.
typedef struct {
    int found, absent_column;
} Closest;

static bool find_columns(Table *table, Closest *closest) {
    int found = 0, absent = -1;
    for (int i = table->format.column_count - 1; i >= 0; i--) {
        table->fields[i] = find_heading(&table->header, table->format.columns[i].names);
        found += table->fields[i] >= 0;
        if (table->fields[i] < 0 && !table->format.columns[i].optional)
            absent = i;
    }
    if (found > closest->found)
        *closest = (Closest){found, absent};
    return absent < 0 && found > 0;
}

static bool split_header(Table *table, const char *line, char separator, Error *err) {
    free(table->header_text);
    return (table->header_text = copy_text(line, err)) &&
           fields_split(&table->header, table->header_text, strlen(line), separator, err);
}

// Sets the separator if `line` is the header: the one that finds the most columns.
static bool try_header(Table *table, const char *line, Closest *closest, Error *err) {
    Closest best = {0};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        int before = best.found;
        if (!split_header(table, line, *separator, err))
            return false;
        if (find_columns(table, &best) && best.found > before)
            table->separator = *separator;
    }
    if (!table->separator) {
        *closest = best.found > closest->found ? best : *closest;
        return true;
    }
    return split_header(table, line, table->separator, err) && find_columns(table, &best);
}

// In a table without header, the first line with two fields is a row.
static bool try_first_row(Table *table, char *line, size_t length, Error *err) {
    const char *separator = SEPARATORS;
    while (*separator && !strchr(line, *separator))
        separator++;
    if (!*separator)
        separator = SEPARATORS;
    bool numeric = isdigit((unsigned char)line[0]);
    if (!fields_split(&table->row, line, length, *separator, err))
        return false;
    table->row_waits = numeric || fields_filled(&table->row) >= 2;
    if (table->row_waits)
        table->separator = *separator;
    return true;
}

// A file name may start with '#'; a comment has a blank after it, or is a single field.
static bool is_comment(const Table *table, const char *line) {
    if (line[0] != '#')
        return false;
    bool has_fields = table->separator ? strchr(line, table->separator) : strpbrk(line, SEPARATORS);
    return table->format.comment || line[1] == ' ' || !has_fields;
}

static bool next_line(Table *table, char **line, size_t *length, Error *err) {
    for (;;) {
        if (!lines_next(&table->lines, line, length, err))
            return FAIL_IN(err, "%s", table->path);
        table->line = table->lines.number;
        if (!*line || !is_comment(table, *line))
            return true;
        if (table->format.comment && !table->format.comment(table->format.context, *line, err))
            return table_blame(table, err);
    }
}

static bool find_header(Table *table, Error *err) {
    const TableFormat *format = &table->format;
    Closest closest = {0};
    for (int tried = 0; tried < MAX_TITLE_LINES && !table->row_waits; tried++) {
        char *line;
        size_t length;
        if (!next_line(table, &line, &length, err))
            return false;
        if (!line)
            break;
        if (!try_header(table, line, &closest, err))
            return false;
        if (table->separator)
            return true;
        if (format->header_optional && !try_first_row(table, line, length, err))
            return false;
    }
    if (!format->header_optional)
        return FAIL(err, "%s: no header row with a column \"%s\"", table->path,
                    choice_name(format->columns[closest.absent_column].names, 0).text);
    table->header.count = 0;
    for (int i = 0; i < format->column_count; i++)
        table->fields[i] = i;
    return true;
}

Table *table_open(const char *path, const TableFormat *format, Error *err) {
    Table *table = allocate(1, sizeof *table, err);
    if (!table)
        return NULL;
    table->path = strcmp(path, "-") == 0 ? "stdin" : path;
    table->format = *format;
    if ((lines_open(&table->lines, path, err) || FAIL_IN(err, "%s", table->path)) &&
        (table->fields = allocate(format->column_count, sizeof *table->fields, err)) &&
        find_header(table, err))
        return table;
    table_close(table);
    return NULL;
}

void table_close(Table *table) {
    if (!table)
        return;
    lines_close(&table->lines);
    fields_free(&table->header);
    fields_free(&table->row);
    free(table->header_text);
    free(table->row_text);
    free(table->fields);
    free(table);
}

int table_width(const Table *table) {
    int width = table->header.count;
    while (width > 0 && !table->header.items[width - 1][0])
        width--;
    return width ? width : table->format.column_count;
}

const char *table_heading(const Table *table, int field) {
    return field >= 0 && field < table->header.count ? table->header.items[field] : "";
}

int table_field(const Table *table, int column) {
    return table->fields[column];
}

// A quoted field may hold line breaks.
static bool split_row(Table *table, char *line, size_t length, Error *err) {
    for (int joined = 0;; joined++) {
        if (!fields_split(&table->row, line, length, table->separator, err))
            return false;
        if (!table->row.open)
            return true;
        char *head = copy_text(line, err);
        bool ok = head && lines_next(&table->lines, &line, &length, err) &&
                  ((line && joined < MAX_LINES_IN_ROW) || FAIL(err, "a quote is not closed"));
        free(table->row_text);
        line = table->row_text = ok ? format_text(err, "%s\n%s", head, line) : NULL;
        free(head);
        if (!line)
            return table_blame(table, err);
        length = strlen(line);
    }
}

static bool is_data(const Table *table) {
    for (int field = 0; field < table->row.count; field++)
        if (table->row.items[field][0] &&
            strcmp(table->row.items[field], table_heading(table, field)) != 0)
            return true;
    return false;
}

static bool check_row_width(const Table *table, Error *err) {
    int width = MAX(table->header.count, table->format.column_count * !table->header.count);
    for (int field = width; field < table->row.count && !table->format.open_ended; field++)
        if (table->row.items[field][0])
            return FAIL_AT(table, err, "%d fields where %d are expected%s", table->row.count, width,
                           table->separator == ',' ? "; a value with a comma needs quotes" : "");
    return true;
}

bool table_next(Table *table, bool *found, Error *err) {
    *found = table->row_waits;
    table->row_waits = false;
    while (!*found) {
        char *line;
        size_t length;
        if (!next_line(table, &line, &length, err))
            return false;
        if (!line)
            return true;
        if (!split_row(table, line, length, err))
            return false;
        *found = is_data(table);
    }
    return check_row_width(table, err);
}

int table_line(const Table *table) {
    return table->line;
}

int table_row_width(const Table *table) {
    return table->row.count;
}

const char *table_text(const Table *table, int field) {
    return field >= 0 && field < table->row.count ? table->row.items[field] : "";
}

bool table_number(Table *table, int field, double min, double max, double *value, Error *err) {
    const char *text = table_text(table, field);
    char mark;
    if (!decimal_parse(text, min, max, value, &mark, err)) {
        if (*table_heading(table, field))
            error_prefix(err, "%s", table_heading(table, field));
        return table_blame(table, err);
    }
    if (mark && table->decimal_mark && mark != table->decimal_mark)
        return FAIL_AT(table, err, "\"%s\" is ambiguous: earlier numbers have a decimal %s", text,
                       mark == ',' ? "point" : "comma");
    table->decimal_mark = mark ? mark : table->decimal_mark;
    return true;
}
