#include "labels/layout.h"

#include <float.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "labels/clip_name.h"
#include "labels/decimal.h"

// Raven's columns that are no annotation, besides those with a unit.
static const char RAVEN_OWN[] =
    "selection|view|channel|begin_file|end_file|begin_path|end_path|begin_date|end_date|"
    "begin_hour|begin_clock_time|end_clock_time|begin_date_time|end_date_time|length|rank|"
    "onset_time|offset_time|low_freq|high_freq|delta_freq|peak_freq|center_freq|max_freq|"
    "occupancy";
static const char RAVEN_NOTES[] = "note|notes|comment|comments|remarks";

bool is_class_verdict(const char *text) {
    return !strcasecmp(text, "POS") || !strcasecmp(text, "NEG") || !strcasecmp(text, "UNK");
}

// The first role that a header of this kind needs but lacks, or -1.
static int absent_role(LabelKind kind, const int *fields) {
    if (!has_events(kind)) {
        int second = kind == LABELS_WEAK ? ROLE_LABEL : ROLE_DURATION;
        return fields[ROLE_FILENAME] < 0 ? ROLE_FILENAME : fields[second] < 0 ? second : -1;
    }
    bool has_offset = fields[ROLE_OFFSET] >= 0, has_duration = fields[ROLE_DURATION] >= 0;
    if (fields[ROLE_ONSET] < 0)
        return has_offset && has_duration ? -1 : ROLE_ONSET;
    return has_offset || has_duration ? -1 : ROLE_OFFSET;
}

static bool has_heading(const Table *table, const char *names) {
    for (int field = 0; field < table_width(table); field++)
        if (heading_rank(table_heading(table, field), names) >= 0)
            return true;
    return false;
}

static bool is_label_studio(const Table *table, LabelKind kind) {
    if (table_field(table, ROLE_FILENAME) < 0 || table_field(table, ROLE_ONSET) >= 0 ||
        table_field(table, ROLE_OFFSET) >= 0 || kind == LABELS_DURATIONS)
        return false;
    return (has_events(kind) && table_field(table, ROLE_LABEL) >= 0) ||
           has_heading(table, "annotation_id");
}

static void take_positions(const NamedColumns *named, int *fields) {
    for (int role = 0; role < NAMED_ROLES; role++)
        if (named->roles[role].position || named->roles[role].is_ignored)
            fields[role] = named->roles[role].position - 1;
}

// Positions are meant for a table that needs them, and not for a standard one read beside it.
static void take_header_fields(const LayoutSearch *search, const Table *table, int *fields) {
    for (int role = 0; role < ROLES; role++) {
        bool is_ignored = role < NAMED_ROLES && search->named->roles[role].is_ignored;
        fields[role] = is_ignored ? -1 : table_field(table, role);
    }
    const char *label = table_heading(table, fields[ROLE_LABEL]);
    bool is_standard = heading_rank(label, standard_heading(ROLE_LABEL, search->kind)) >= 0;
    if (search->kind == LABELS_DURATIONS || (search->kind == LABELS_DETECTIONS && *label))
        is_standard = true;
    if (absent_role(search->kind, fields) < 0 && !is_standard)
        take_positions(search->named, fields);
}

static bool is_header(void *context, const Table *table) {
    LayoutSearch *search = context;
    const char *first = table_heading(table, 0);
    if (strncmp(first, "# ", 2) == 0 && heading_rank(first, "ytid") < 0)
        return false; // only AudioSet has its header in a comment
    int fields[ROLES], found = 0;
    take_header_fields(search, table, fields);
    for (int role = 0; role < ROLES; role++)
        found += fields[role] >= 0;
    int absent = absent_role(search->kind, fields);
    if (absent >= 0 && found > search->most_found) {
        search->most_found = found;
        search->absent_role = absent;
    }
    return absent < 0 || is_label_studio(table, search->kind);
}

static bool is_row(void *context, const Table *table) {
    LayoutSearch *search = context;
    search->found_row = guess_layout(search, table);
    search->first_row_line = table_line(table);
    return search->found_row;
}

// A table that lacks a named heading must have the standard one, so that a slip of the finger does
// not pick another column. Detections and durations are seldom the table that the option is for.
static bool needs_named_heading(LabelKind kind) {
    return kind != LABELS_DETECTIONS && kind != LABELS_DURATIONS;
}

const TableFormat *layout_format(LayoutSearch *search, const NamedColumns *named, LabelKind kind) {
    *search = (LayoutSearch){.named = named, .kind = kind};
    search->absent_role = has_events(kind) ? ROLE_ONSET : ROLE_FILENAME;
    for (int role = 0; role < ROLES; role++) {
        search->layout.fields[role] = -1;
        search->columns[role] = (Column){known_headings(role, kind), true};
        if (role >= NAMED_ROLES || !named->roles[role].heading[0])
            continue;
        snprintf(
            search->names[role], sizeof search->names[role], "%s|%s", named->roles[role].heading,
            needs_named_heading(kind) ? standard_heading(role, kind) : known_headings(role, kind));
        search->columns[role].names = search->names[role];
    }
    search->format = (TableFormat){.columns = search->columns,
                                   .column_count = ROLES,
                                   .open_ended = kind == LABELS_WEAK,
                                   .context = search,
                                   .is_header = is_header,
                                   .is_row = is_row};
    return &search->format;
}

static bool fail_for_role(const LayoutSearch *search, int role, Error *err) {
    const char *named = search->named->roles[role].heading;
    if (*named)
        return FAIL(err, "no header row with a column \"%s\", which --columns names", named);
    return FAIL(err, "no header row with a column \"%s\"; --columns names others",
                standard_heading(role, search->kind));
}

bool layout_explain(const LayoutSearch *search, Error *err) {
    return fail_for_role(search, search->absent_role, err);
}

static bool has_role(const Layout *layout, int field) {
    for (int role = 0; role < ROLES; role++)
        if (layout->fields[role] == field)
            return true;
    return false;
}

// How likely a column of a Raven table is to hold the label, least first.
enum {
    ANNOTATION_NONE,
    ANNOTATION_NUMBER,
    ANNOTATION_NOTE,
    ANNOTATION_TEXT,
    ANNOTATION_KNOWN = 1000
};

static int annotation_rank(const LayoutSearch *search, const Table *table, int field) {
    const char *heading = table_heading(table, field), *text = table_text(table, field);
    if (has_role(&search->layout, field) || !*text || heading_rank(heading, RAVEN_OWN) >= 0)
        return ANNOTATION_NONE;
    bool is_number = decimal_parse(text, -DBL_MAX, DBL_MAX, &(double){0}, &(char){0}, &(Error){0});
    if (is_number && heading_unit(heading).kind != UNIT_NONE)
        return ANNOTATION_NONE; // a measurement
    int known = heading_rank(heading, known_headings(ROLE_LABEL, search->kind));
    if (known >= 0)
        return ANNOTATION_KNOWN - known;
    if (heading_rank(heading, RAVEN_NOTES) >= 0)
        return ANNOTATION_NOTE;
    return is_number ? ANNOTATION_NUMBER : ANNOTATION_TEXT;
}

// Raven's annotation columns are named by the user. The best one that is filled in counts, unless
// the table has a known one, which the first row merely leaves empty.
static bool find_annotation(LayoutSearch *search, const Table *table, Error *err) {
    int *label = &search->layout.fields[ROLE_LABEL], best = -1, rival = -1;
    int best_rank = *label < 0 ? ANNOTATION_NONE : ANNOTATION_TEXT;
    for (int field = 0; field < table_width(table); field++) {
        int rank = annotation_rank(search, table, field);
        if (rank > best_rank) {
            best = field;
            best_rank = rank;
            rival = -1;
        } else if (rank == best_rank && best >= 0) {
            rival = field;
        }
    }
    if (rival >= 0)
        return FAIL(err,
                    "\"%s\" and \"%s\" could both be the label: choose with --columns label=...",
                    table_heading(table, best), table_heading(table, rival));
    if (best >= 0)
        *label = best;
    return true;
}

static bool settle_raven(LayoutSearch *search, const Table *table, Error *err) {
    Layout *layout = &search->layout;
    const struct NamedColumn *named = &search->named->roles[ROLE_LABEL];
    const char *label = table_heading(table, layout->fields[ROLE_LABEL]);
    layout->holds_detections = // as thresh-events writes it
        strcmp(label, "Annotation") == 0 && layout->fields[ROLE_FILE_OFFSET] >= 0 &&
        layout->fields[ROLE_CONFIDENCE] == layout->fields[ROLE_LABEL] + 1;
    if (*table_text(table, layout->fields[ROLE_LABEL]) || named->position ||
        (named->heading[0] && *label))
        return true;
    return find_annotation(search, table, err);
}

static bool settle_event_header(LayoutSearch *search, const Table *table, bool has_row,
                                Error *err) {
    Layout *layout = &search->layout;
    int *fields = layout->fields;
    if (heading_rank(table_heading(table, fields[ROLE_FILENAME]), "slice_file_name|ytid") >= 0 &&
        !search->named->roles[ROLE_FILENAME].heading[0])
        return FAIL(err,
                    "these times say where the clip was cut from: read the table as weak labels");
    if (absent_role(search->kind, fields) >= 0) {
        layout->style = STYLE_LABEL_STUDIO;
        return true;
    }
    // Kaleidoscope has an offset into the file and a duration, and its TIME is the clock's.
    bool is_kaleidoscope =
        heading_rank(table_heading(table, fields[ROLE_FILENAME]), "in_file") >= 0;
    if (!is_kaleidoscope)
        fields[ROLE_FOLDER] = -1;
    if (is_kaleidoscope && fields[ROLE_OFFSET] >= 0 && fields[ROLE_DURATION] >= 0 &&
        heading_rank(table_heading(table, fields[ROLE_ONSET]), "time") >= 0)
        fields[ROLE_ONSET] = -1;
    if (fields[ROLE_ONSET] < 0) {
        fields[ROLE_ONSET] = fields[ROLE_OFFSET];
        fields[ROLE_OFFSET] = -1;
    }
    if (fields[ROLE_CLOCK] == fields[ROLE_ONSET])
        fields[ROLE_CLOCK] = -1;
    for (int field = 0; has_row && fields[ROLE_FILENAME] < 0 && field < table_width(table); field++)
        if (has_media_extension(table_text(table, field)) && !has_role(layout, field) &&
            !search->named->roles[ROLE_FILENAME].is_ignored)
            fields[ROLE_FILENAME] = field;
    if (fields[ROLE_SELECTION] >= 0) {
        layout->style = STYLE_RAVEN;
        return !has_row || settle_raven(search, table, err);
    }
    // A class may be called like a label column, as Event or Species is.
    if (has_row && is_class_verdict(table_text(table, fields[ROLE_LABEL])) &&
        heading_rank(table_heading(table, fields[ROLE_FILENAME]), "audio_filename") >= 0 &&
        !search->named->roles[ROLE_LABEL].heading[0])
        fields[ROLE_LABEL] = -1;
    for (int field = 0; has_row && fields[ROLE_LABEL] < 0 && field < table_width(table); field++)
        if (is_class_verdict(table_text(table, field)) && !has_role(layout, field))
            layout->style = STYLE_CLASS_COLUMNS;
    return true;
}

static bool check_named_headings(const LayoutSearch *search, Error *err) {
    for (int role = 0; role < NAMED_ROLES && needs_named_heading(search->kind); role++) {
        bool is_needed = role == ROLE_FILENAME || role == ROLE_LABEL ||
                         (role >= ROLE_CONFIDENCE && search->kind != LABELS_WEAK);
        if (is_needed && search->named->roles[role].heading[0] && search->layout.fields[role] < 0)
            return fail_for_role(search, role, err);
    }
    return true;
}

static Unit unit_of(const LayoutSearch *search, const Table *table, int role) {
    int field = search->layout.fields[role];
    const char *heading = table_heading(table, field);
    const struct NamedColumn *named = role < NAMED_ROLES ? &search->named->roles[role] : NULL;
    bool is_named = named && (named->position ? named->position - 1 == field &&
                                                    search->layout.style == STYLE_PLAIN
                                              : heading_rank(heading, named->heading) >= 0);
    return is_named && named->unit.kind != UNIT_NONE ? named->unit : heading_unit(heading);
}

bool layout_settle(LayoutSearch *search, Table *table, bool has_row, Error *err) {
    if (search->doubt)
        return FAIL(err, "no header row, and %s: name them with --columns, as in onset=1",
                    search->doubt);
    if (table_has_header(table)) {
        take_header_fields(search, table, search->layout.fields);
        if (!check_named_headings(search, err))
            return false;
        if (has_events(search->kind) && !settle_event_header(search, table, has_row, err))
            return false;
        if (search->kind == LABELS_WEAK && is_label_studio(table, search->kind))
            search->layout.style = STYLE_LABEL_STUDIO;
    } else if (!search->found_row) {
        search->layout.fields[ROLE_FILENAME] = 0; // a list of clips without events, at best
    }
    for (int role = 0; role < ROLES; role++)
        search->layout.units[role] = unit_of(search, table, role);
    return true;
}
