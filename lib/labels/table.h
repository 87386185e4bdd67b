// The one reader of text tables, row by row, as people and spreadsheets save them. The header is
// the first line that names the required columns, and it fixes the separator (tab, semicolon,
// comma or bar). Titles above it, empty rows, comments and repeats of it are passed over.
#pragma once

#include "labels/heading.h"
#include "labels/lines.h"

typedef struct Table Table;

typedef struct {
    // "name|other name|..." in any letter case; blanks, punctuation and a unit do not count.
    const char *names;
    bool optional;
} Column;

// Gets a line that starts with '#', whole. The reader adds file and line to a failure.
typedef bool CommentHandler(void *context, const char *line, Error *err);

typedef struct {
    const Column *columns;
    int column_count;
    bool header_optional; // without one, the columns stand in their order
    bool open_ended;      // rows may have more fields than the header
    bool all_numbers;     // most rows hold nothing else; see table_numbers
    CommentHandler *comment;
    void *context;
    // For tables of many layouts, both or neither. `is_header` replaces the test for the required
    // columns, and also sees comments. If no header comes before a line that passes `is_row`, the
    // table has none: no column has a field, and every line from the first on is a row.
    bool (*is_header)(void *context, const Table *table);
    bool (*is_row)(void *context, const Table *table);
} TableFormat;

// Reads up to the header; "-" is stdin. `path` and the columns must outlive the table.
Table *table_open(const char *path, const TableFormat *format, Error *err);
// The same for lines that are open already. The table takes them over, even on failure.
Table *table_from_lines(Lines *lines, const char *path, const TableFormat *format, Error *err);
void table_close(Table *table);

bool table_has_header(const Table *table);
char table_separator(const Table *table);
// For programs that write quotes as they are: none hides a separator or a line's end.
void table_take_quotes_literally(Table *table);

// Fields are numbered by their position in the file.
int table_width(const Table *table);
const char *table_heading(const Table *table, int field);
// The field that holds format->columns[column], or -1.
int table_field(const Table *table, int column);

// Moves to the next row, reading no further than that. At the end *found is false.
bool table_next(Table *table, bool *found, Error *err);
int table_line(const Table *table);
int table_row_width(const Table *table);
// "" for field -1 and past the row's end. Valid until the next row.
const char *table_text(const Table *table, int field);
// The characters after a field's decimal point or comma.
size_t table_decimals(const Table *table, int field);
// Takes a decimal point or comma, but not both in one file. The format's columns are converted
// from the unit in their heading to seconds, or from percent to a fraction.
bool table_number(Table *table, int field, double min, double max, double *value, Error *err);
// With `all_numbers`, the row's numbers by field if all are plain, which are from 0 to 2^64.
// Otherwise NULL, and table_number reads them.
const double *table_numbers(const Table *table);
// A time in `unit`, or as H:MM:SS. A unit that is not one of time is an error.
bool table_seconds(Table *table, int field, Unit unit, double max, double *seconds, Error *err);

// Puts "PATH:LINE: " before the message, as the calls above do themselves. Returns false.
bool table_blame(const Table *table, Error *err);
#define FAIL_AT(table, err, ...) (error_set(err, __VA_ARGS__), table_blame(table, err), false)
