// The rows of a table of frames: a clip's name, two times and the values.
#pragma once

#include "base/names.h"
#include "labels/table.h"

typedef struct {
    const char *clip;
    double onset, offset;
    const float *values;
    int line;
} Row;

// Zero-initialise it, and close it even after a failure.
typedef struct {
    Table *table;
    const char *path; // for messages
    char *clip;       // for rows that name none
    Names headings;   // of the values
    int *fields;      // per value
    float *values;
} Rows;

// Without a filename column, as in sed_scores_eval's files, the clip is named after the file.
bool rows_open(Rows *rows, const char *path, CommentHandler *comment, void *context, Error *err);
// Whether the headings are 0, 1, 2 and so on.
bool rows_are_numbered(const Rows *rows);
// From now on values come in the order of `classes`, which the headings must match.
bool rows_order(Rows *rows, const Names *classes, Error *err);
// Reads the row that table_next has found. It is valid until the next one.
bool rows_parse(Rows *rows, Row *row, Error *err);
void rows_close(Rows *rows);
