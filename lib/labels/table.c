#include "labels/table.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "labels/decimal.h"

enum { MAX_TITLE_LINES = 1000, MAX_TITLE_BYTES = 1 << 20, MAX_LINES_IN_ROW = 100 };
#define SEPARATORS "\t;,|"

struct Table {
    const char *path;
    TableFormat format;
    Lines lines;
    int line; // where the row starts
    char separator, decimal_mark;
    Fields header, row;
    char *header_text, *row_text;
    bool row_waits;   // the first row of a table without header is already split
    int *fields;      // per column
    Unit *units;      // per field of the header; NULL if none needs converting
    double *numbers;  // per field of the header, for format.all_numbers
    bool has_numbers; // of this row
    // The lines read in search of a header. If there is none, they are read again as rows.
    struct KeptLine {
        char *text;
        int number;
    } * kept;
    size_t kept_count, kept_capacity, kept_bytes, replay_next, replay_end;
};

bool table_blame(const Table *table, Error *err) {
    return FAIL_IN(err, "%s:%d", table->path, table->line);
}

// The line that came closest to being the header, for the message.
typedef struct {
    int found, absent_column;
} Closest;

static bool find_columns(Table *table, Closest *closest) {
    int found = 0, absent = -1;
    for (int i = table->format.column_count - 1; i >= 0; i--) {
        table->fields[i] = heading_find(&table->header, table->format.columns[i].names);
        found += table->fields[i] >= 0;
        if (table->fields[i] < 0 && !table->format.columns[i].optional)
            absent = i;
    }
    if (found > closest->found)
        *closest = (Closest){found, absent};
    if (!table->format.is_header)
        return absent < 0 && found > 0;
    return found > 0 && table->format.is_header(table->format.context, table);
}

static bool split_header(Table *table, const char *line, char separator, Error *err) {
    free(table->header_text);
    return (table->header_text = copy_text(line, err)) &&
           fields_split(&table->header, table->header_text, strlen(line), separator, err);
}

// Sets the separator if `line` is the header: the one that finds the most columns. Blanks count
// only if every word is a column, since a title may have such words too.
static bool try_header(Table *table, const char *line, Closest *closest, Error *err) {
    Closest best = {0};
    int most = 0;
    const char *separators = table->format.is_header ? SEPARATORS " " : SEPARATORS;
    for (const char *separator = separators; *separator; separator++) {
        if (separator > separators && !strchr(line, *separator))
            continue;
        if (!split_header(table, line, *separator, err))
            return false;
        Closest match = {0};
        bool fits = find_columns(table, &match);
        if (fits && match.found > most &&
            (*separator != ' ' || match.found == table->header.count)) {
            table->separator = *separator;
            most = match.found;
        }
        best = match.found > best.found ? match : best;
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

static bool next_raw_line(Table *table, char **line, size_t *length, int *number, Error *err) {
    if (table->replay_next < table->replay_end) {
        struct KeptLine kept = table->kept[table->replay_next++];
        *line = kept.text;
        *length = strlen(kept.text);
        *number = kept.number;
        return true;
    }
    bool ok = lines_next(&table->lines, line, length, err);
    *number = table->lines.number;
    return ok;
}

static bool next_line(Table *table, bool with_comments, char **line, size_t *length, Error *err) {
    for (;;) {
        if (!next_raw_line(table, line, length, &table->line, err))
            return FAIL_IN(err, "%s", table->path);
        if (!*line || with_comments || !is_comment(table, *line))
            return true;
        if (table->format.comment && !table->format.comment(table->format.context, *line, err))
            return table_blame(table, err);
    }
}

// Keeps `line`, and sets the separator if there is one with which the format takes it for a row.
static bool try_any_row(Table *table, const char *line, size_t length, Error *err) {
    if (!RESERVE(table->kept, table->kept_capacity, table->kept_count + 1, err))
        return false;
    struct KeptLine kept = {copy_text(line, err), table->line};
    if (!kept.text)
        return false;
    table->kept[table->kept_count++] = kept;
    table->kept_bytes += length;
    if (is_comment(table, line))
        return true;
    table->header.count = 0;
    for (const char *separator = SEPARATORS " "; *separator; separator++) {
        if (!strchr(line, *separator))
            continue;
        free(table->row_text);
        table->row_text = copy_text(line, err);
        table->separator = *separator;
        table->row.literal = *separator == '\t';
        if (!table->row_text ||
            !fields_split(&table->row, table->row_text, length, *separator, err))
            return false;
        if (table->format.is_row(table->format.context, table))
            return true;
    }
    table->separator = 0;
    table->row.literal = false;
    return true;
}

static bool note_units(Table *table, Error *err) {
    for (int i = 0; i < table->format.column_count; i++) {
        Unit unit = heading_unit(table_heading(table, table->fields[i]));
        if (unit.times == unit.over)
            continue;
        if (!table->units)
            table->units = allocate(table->header.count, sizeof *table->units, err);
        if (!table->units)
            return false;
        table->units[table->fields[i]] = unit;
    }
    return true;
}

static bool expect_numbers(Table *table, Error *err) {
    if (!table->format.all_numbers || table->units)
        return true;
    table->numbers = allocate(table->header.count, sizeof *table->numbers, err);
    return table->numbers &&
           RESERVE(table->row.items, table->row.capacity, table->header.count, err);
}

static bool find_header(Table *table, Error *err) {
    const TableFormat *format = &table->format;
    Closest closest = {0};
    for (int tried = 0; tried < MAX_TITLE_LINES && table->kept_bytes < MAX_TITLE_BYTES; tried++) {
        char *line;
        size_t length;
        if (!next_line(table, format->is_header, &line, &length, err))
            return false;
        if (!line)
            break;
        if (!try_header(table, line, &closest, err))
            return false;
        if (table->separator)
            return note_units(table, err) && expect_numbers(table, err);
        if (format->is_row && !try_any_row(table, line, length, err))
            return false;
        if (format->header_optional && !try_first_row(table, line, length, err))
            return false;
        if (table->separator)
            break;
    }
    if (!format->header_optional && !format->is_row)
        return FAIL(err, "%s: no header row with a column \"%s\"", table->path,
                    choice_name(format->columns[closest.absent_column].names, 0).text);
    table->header.count = 0;
    table->replay_end = table->kept_count;
    if (!table->separator)
        table->separator = '\t';
    for (int i = 0; i < format->column_count; i++)
        table->fields[i] = format->is_row ? -1 : i;
    return true;
}

Table *table_from_lines(Lines *lines, const char *path, const TableFormat *format, Error *err) {
    Table *table = allocate(1, sizeof *table, err);
    if (!table) {
        lines_close(lines);
        return NULL;
    }
    *table = (Table){.path = path, .format = *format, .lines = *lines};
    *lines = (Lines){.fd = -1};
    table->fields = allocate(format->column_count, sizeof *table->fields, err);
    if (table->fields && find_header(table, err))
        return table;
    table_close(table);
    return NULL;
}

Table *table_open(const char *path, const TableFormat *format, Error *err) {
    const char *name = strcmp(path, "-") == 0 ? "stdin" : path;
    Lines lines;
    if (lines_open(&lines, path, err))
        return table_from_lines(&lines, name, format, err);
    error_prefix(err, "%s", name);
    lines_close(&lines);
    return NULL;
}

void table_close(Table *table) {
    if (!table)
        return;
    lines_close(&table->lines);
    fields_free(&table->header);
    fields_free(&table->row);
    for (size_t i = 0; i < table->kept_count; i++)
        free(table->kept[i].text);
    free(table->kept);
    free(table->header_text);
    free(table->row_text);
    free(table->fields);
    free(table->units);
    free(table->numbers);
    free(table);
}

bool table_has_header(const Table *table) {
    return table->header.count > 0;
}

char table_separator(const Table *table) {
    return table->separator;
}

void table_take_quotes_literally(Table *table) {
    table->row.literal = true;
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
        bool ok = head && next_raw_line(table, &line, &length, &(int){0}, err) &&
                  ((line && joined < MAX_LINES_IN_ROW) || FAIL(err, "a quote is not closed"));
        free(table->row_text);
        line = table->row_text = ok ? format_text(err, "%s\n%s", head, line) : NULL;
        free(head);
        if (!line)
            return table_blame(table, err);
        length = strlen(line);
    }
}

// An earlier row must have shown the decimal mark.
static bool split_numbers(Table *table, char *line, size_t length) {
    table->row.count = table->header.count;
    return table->numbers && table->decimal_mark && table->decimal_mark != table->separator &&
           decimal_split(line, length, table->separator, table->decimal_mark, table->row.count,
                         table->row.items, table->numbers);
}

static bool is_data(const Table *table) {
    for (int field = 0; field < table->row.count; field++)
        if (table->row.items[field][0] &&
            strcmp(table->row.items[field], table_heading(table, field)) != 0)
            return true;
    return false;
}

static bool check_row_width(const Table *table, Error *err) {
    if (table->format.is_row && !table_has_header(table))
        return true;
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
        if (!next_line(table, false, &line, &length, err))
            return false;
        if (!line)
            return true;
        *found = table->has_numbers = split_numbers(table, line, length);
        if (*found)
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

static bool blame_field(const Table *table, int field, Error *err) {
    if (*table_heading(table, field))
        error_prefix(err, "%s", table_heading(table, field));
    return table_blame(table, err);
}

static bool check_decimal_mark(Table *table, int field, char mark, Error *err) {
    if (mark && table->decimal_mark && mark != table->decimal_mark)
        return FAIL_AT(table, err, "\"%s\" is ambiguous: earlier numbers have a decimal %s",
                       table_text(table, field), mark == ',' ? "point" : "comma");
    if (mark)
        table->decimal_mark = mark;
    return true;
}

static bool read_number(Table *table, int field, double min, double max, double *value,
                        Error *err) {
    char mark;
    if (!decimal_parse(table_text(table, field), min, max, value, &mark, err))
        return blame_field(table, field, err);
    return check_decimal_mark(table, field, mark, err);
}

size_t table_decimals(const Table *table, int field) {
    const char *mark = strpbrk(table_text(table, field), ".,");
    return mark ? strlen(mark + 1) : 0;
}

bool table_number(Table *table, int field, double min, double max, double *value, Error *err) {
    bool in_header = field >= 0 && field < table->header.count;
    if (!table->units || !in_header || table->units[field].kind == UNIT_NONE)
        return read_number(table, field, min, max, value, err);
    Unit unit = table->units[field];
    if (!read_number(table, field, -DBL_MAX, DBL_MAX, value, err))
        return false;
    *value = *value * unit.times / unit.over;
    if (*value >= min && *value <= max)
        return true;
    error_set(err, "%s is out of range", table_text(table, field));
    return blame_field(table, field, err);
}

const double *table_numbers(const Table *table) {
    return table->has_numbers ? table->numbers : NULL;
}

bool table_seconds(Table *table, int field, Unit unit, double max, double *seconds, Error *err) {
    if (unit.kind != UNIT_NONE && unit.kind != UNIT_TIME) {
        error_set(err, "this unit cannot be converted to seconds, as s, ms, min and h can");
        return blame_field(table, field, err);
    }
    const char *text = table_text(table, field);
    if (strchr(text, ':'))
        unit.times = unit.over = 1;
    char mark;
    if (!seconds_parse(text, max * unit.over / unit.times, seconds, &mark, err))
        return blame_field(table, field, err);
    *seconds = fmin(max, *seconds * unit.times / unit.over);
    return check_decimal_mark(table, field, mark, err);
}
