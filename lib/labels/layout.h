// Within lib/labels: finds which field of a label table plays which role, from the header, from
// --columns, or from the look of the first row.
#pragma once

#include "labels/columns.h"
#include "labels/table.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_RAVEN,
    STYLE_CLASS_COLUMNS, // a column of POS, NEG and UNK per class, as in DCASE's few-shot task
    STYLE_LABEL_STUDIO,  // a row per clip, with its regions as JSON in one cell
    STYLE_LABEL_TRACK,   // onset, offset and text, as from Audacity; see labels/label_track.h
} Style;

typedef struct {
    Style style;
    int fields[ROLES]; // -1 for none
    Unit units[ROLES];
    bool holds_detections; // its confidences are the scores of events that were decided on
} Layout;

// The state of the search for a header or a first row. It may not move.
typedef struct {
    const NamedColumns *named;
    LabelKind kind;
    char names[ROLES][512];
    Column columns[ROLES];
    TableFormat format;
    Layout layout;
    bool found_row;
    int first_row_line;
    const char *doubt;           // why the first row's layout cannot be told, or NULL
    int most_found, absent_role; // of the line that came closest to a header
} LayoutSearch;

// The format to open the table with. Its columns are the roles.
const TableFormat *layout_format(LayoutSearch *search, const NamedColumns *named, LabelKind kind);
// Completes search->layout once the table is open and, if it `has_row`, on its first row. The
// message of a failure lacks the place.
bool layout_settle(LayoutSearch *search, Table *table, bool has_row, Error *err);
// Says which column a table without a known header lacks. Returns false.
bool layout_explain(const LayoutSearch *search, Error *err);

bool is_class_verdict(const char *text);

// For a table without header: fills in search->layout if the current row is one of labels.
bool guess_layout(LayoutSearch *search, const Table *table);
