// Within lib/labels: the rows of a label table, once its layout is known.
#pragma once

#include "labels/layout.h"
#include "labels/reader.h"

typedef struct {
    LabelReader *reader;
    Table *table;
    const Layout *layout;
    Names selections; // Raven's, so far
    int first_clip;   // of a Raven table, or -1
    Names guessed;    // tags that were taken for one name in spite of a comma
    enum { FAINT_UNSEEN, FAINT_SOFT_LABELS, FAINT_DETECTIONS } faint_rows; // told by the first
    char *text; // room for a copy of a label
    size_t text_capacity;
} LabelRows;

static inline const char *row_cell(const LabelRows *rows, int role) {
    return table_text(rows->table, rows->layout->fields[role]);
}

// How pandas, R and spreadsheets write a missing value.
bool is_missing(const char *text);
bool row_seconds(LabelRows *rows, int role, double *seconds, Error *err);
// The row's confidence, presence and clock time.
bool row_details(LabelRows *rows, EventDetails *details, Error *err);

bool read_event_row(LabelRows *rows, Error *err);
