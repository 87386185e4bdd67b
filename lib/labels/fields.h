// One row of a text table as fields, and fields as text.
#pragma once

#include <stdio.h>

#include "base/error.h"

// Zero-initialise it.
typedef struct {
    char **items;
    int count;
    size_t capacity;
    char *unquoted; // backs the items of a row that has quotes
    size_t unquoted_capacity;
    bool open;    // the last field's quote is not closed: the row goes on in the next line
    bool literal; // set by the caller: the writer knows no quoting, so a quote hides no separator
} Fields;

// Splits `row`, which it may change, and drops the blanks around fields that are not quoted.
// The separator ' ' stands for any run of blanks.
bool fields_split(Fields *fields, char *row, size_t length, char separator, Error *err);
int fields_filled(const Fields *fields);
void fields_free(Fields *fields);

// Whether a spreadsheet would take `text` for a formula. It is then written after an apostrophe,
// which fields_split drops again.
bool needs_apostrophe(const char *text);
// Writes a field of a TSV row so that spreadsheets, pandas and our tables all read it as text.
void tsv_put(FILE *out, const char *text);
// The same as a string, which the caller frees.
char *tsv_field(const char *text, Error *err);
// What stands for a tab or a line break in formats that know no quoting; NULL for other characters.
static inline const char *line_escape(char c) {
    return c == '\t' ? "\\t" : c == '\n' ? "\\n" : c == '\r' ? "\\r" : NULL;
}
