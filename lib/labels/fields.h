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
    bool open; // the last field's quote is not closed: the row goes on in the next line
} Fields;

// Splits `row`, which it may change, and drops the blanks around fields that are not quoted.
bool fields_split(Fields *fields, char *row, size_t length, char separator, Error *err);
int fields_filled(const Fields *fields);
void fields_free(Fields *fields);

// Writes a field of a TSV row, in quotes if a table reader or pandas would otherwise misread it.
void tsv_put(FILE *out, const char *text);
// The same as a string, which the caller frees.
char *tsv_field(const char *text, Error *err);
