// The roles that a label table's columns play, and the option that names them.
#pragma once

#include "labels/heading.h"
#include "labels/labels.h"

#define ROLE_CHOICES "filename|onset|offset|duration|label|confidence|presence"
enum {
    ROLE_FILENAME,
    ROLE_ONSET,
    ROLE_OFFSET,
    ROLE_DURATION,
    ROLE_LABEL,
    ROLE_CONFIDENCE,
    ROLE_PRESENCE,
    NAMED_ROLES, // those that --columns can name end here
    ROLE_CLOCK = NAMED_ROLES,
    ROLE_SELECTION,   // Raven's number of a selection, which has a row per view
    ROLE_FILE_OFFSET, // Raven's onset within the file, when several lie end to end
    ROLE_FOLDER,      // Kaleidoscope's, which comes before the file name
    ROLES,
};

enum { MAX_NAMED_HEADING = 128 };

// Zero-initialised, it names none.
typedef struct {
    struct NamedColumn {
        char heading[MAX_NAMED_HEADING]; // "" unless it is named by its heading
        int position;                    // from 1; 0 unless it is named by its position
        bool is_ignored;
        Unit unit; // UNIT_NONE unless the option gives one
    } roles[NAMED_ROLES];
    bool has_positions;
} NamedColumns;

// `text` is like "onset=From (ms),label=4,confidence=none".
bool named_columns_parse(NamedColumns *named, const char *text, Error *err);

// The headings that a role is known by in a table of this kind, best first.
const char *known_headings(int role, LabelKind kind);
// The role's heading in our own tables.
const char *standard_heading(int role, LabelKind kind);

static inline bool has_events(LabelKind kind) {
    return kind != LABELS_WEAK && kind != LABELS_DURATIONS;
}
