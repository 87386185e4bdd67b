// One row of a table of events, in each of the layouts' styles.
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "labels/clip_name.h"
#include "labels/decimal.h"
#include "labels/label_rows.h"
#include "labels/label_track.h"
#include "labels/tags.h"

// A sum of times from a file, without the error that 0.1 + 0.2 has.
static double add_seconds(double a, double b) {
    return round((a + b) * 1e9) / 1e9;
}

static bool read_times(LabelRows *rows, Event *event, Error *err) {
    bool has_offset = rows->layout->fields[ROLE_OFFSET] >= 0;
    if (!row_seconds(rows, ROLE_ONSET, &event->onset, err) ||
        !row_seconds(rows, has_offset ? ROLE_OFFSET : ROLE_DURATION, &event->offset, err))
        return false;
    if (!has_offset)
        event->offset = fmax(event->onset, add_seconds(event->onset, event->offset));
    if (event->offset < event->onset)
        return FAIL_ROW(rows->reader, err, "offset %s is before onset %s",
                        row_cell(rows, ROLE_OFFSET), row_cell(rows, ROLE_ONSET));
    return true;
}

// Copies the label to rows->text. Between blanks, a label that ends a row has all its words.
static bool copy_label(LabelRows *rows, Error *err) {
    const Table *table = rows->table;
    int first = rows->layout->fields[ROLE_LABEL], end = first + 1;
    bool is_guessed = !table_has_header(table) && !rows->reader->named.has_positions;
    char separator = table_separator(table);
    if (is_guessed && separator == ' ' && rows->layout->fields[ROLE_OFFSET] >= 0)
        end = MAX(end, table_row_width(table));
    const char *next = table_text(table, end);
    if (is_guessed && separator == ',' && *next && table_row_width(table) == end + 1 &&
        !decimal_parse(next, -1e18, 1e18, &(double){0}, &(char){0}, err))
        return FAIL_ROW(rows->reader, err,
                        "\"%s\" follows the label; one with a comma needs quotes", next);
    size_t length = 0;
    for (int field = first; field < end; field++) {
        const char *word = table_text(table, field);
        if (!RESERVE(rows->text, rows->text_capacity, length + strlen(word) + 2, err))
            return false;
        if (field > first)
            rows->text[length++] = ' ';
        length = (size_t)(stpcpy(rows->text + length, word) - rows->text);
    }
    return true;
}

static bool add_track_label(LabelRows *rows, Event event, EventDetails details, Error *err) {
    TrackLabel label = track_label_split(rows->text, table_text(rows->table, 3));
    event.clip = reader_clip(rows->reader, label.clip, err);
    bool is_soft = !isnan(details.confidence) &&
                   !(label.clip && !strcmp(label.clip, table_text(rows->table, 3)));
    details.clock = label.clock;
    if (!is_soft)
        details.confidence = label.confidence;
    return event.clip >= 0 && reader_add(rows->reader, event, label.class, details, is_soft, err);
}

static bool add_class_columns(LabelRows *rows, Event event, EventDetails details, Error *err) {
    const Table *table = rows->table;
    int verdicts = 0;
    for (int field = 0; field < table_width(table); field++) {
        const char *text = table_text(table, field);
        if (!is_class_verdict(text))
            continue;
        verdicts++;
        details.presence = !strcasecmp(text, "POS")   ? PRESENCE_PRESENT
                           : !strcasecmp(text, "NEG") ? PRESENCE_ABSENT
                                                      : PRESENCE_UNSURE;
        if (!reader_add(rows->reader, event, table_heading(table, field), details, true, err))
            return false;
    }
    return verdicts || FAIL_ROW(rows->reader, err, "no column says POS, NEG or UNK");
}

// Raven counts time from the start of a sequence of files, and lists a selection once per view.
static bool add_selection(LabelRows *rows, Event event, EventDetails details, Error *err) {
    LabelReader *reader = rows->reader;
    const int *fields = rows->layout->fields;
    if (rows->first_clip < 0)
        rows->first_clip = event.clip;
    if (!is_missing(row_cell(rows, ROLE_FILE_OFFSET))) {
        double begin = event.onset, length = event.offset - begin;
        if (!row_seconds(rows, ROLE_FILE_OFFSET, &event.onset, err))
            return false;
        event.offset = fmax(event.onset, add_seconds(event.onset, length));
        if (fields[ROLE_FILENAME] < 0 && fabs(begin - event.onset) > 0.001)
            return FAIL_ROW(reader, err,
                            "the table spans several files: add the column Begin File");
    } else if (event.clip != rows->first_clip) {
        return FAIL_ROW(reader, err, "the table spans several files: add the column File Offset");
    }
    const char *heading = table_heading(rows->table, fields[ROLE_LABEL]);
    if (strcmp(rows->text, "nocall") == 0 && heading_rank(heading, "common_name|species_code") >= 0)
        return true; // BirdNET's row for a file without detections
    int known = rows->selections.count;
    char *key = format_text(err, "%s %d %a %a %s", row_cell(rows, ROLE_SELECTION), event.clip,
                            event.onset, event.offset, rows->text);
    int index = key ? names_add(&rows->selections, key, err) : -1;
    free(key);
    if (index < known)
        return index >= 0;
    return reader_add(reader, event, rows->text, details, !rows->layout->holds_detections, err);
}

// A row with nothing but a name says that the clip has no events. A row with another separator
// than the table's looks the same.
static bool check_clip_alone(const LabelRows *rows, Error *err) {
    const char *name = row_cell(rows, ROLE_FILENAME);
    if (has_media_extension(name) || table_row_width(rows->table) > 1)
        return true;
    int separators = 0;
    for (const char *c = name; *c; c++)
        separators += strchr("\t,; ", *c) && isdigit((unsigned char)c[1]);
    return separators < 2 ||
           FAIL_ROW(rows->reader, err, "the row has another separator than those above it");
}

static int row_clip(LabelRows *rows, Error *err) {
    const char *name = row_cell(rows, ROLE_FILENAME), *folder = row_cell(rows, ROLE_FOLDER);
    if (!*folder || !*name)
        return reader_clip(rows->reader, rows->layout->fields[ROLE_FILENAME] < 0 ? NULL : name,
                           err);
    char *path = format_text(err, "%s/%s", folder, name);
    int clip = path ? reader_clip(rows->reader, path, err) : -1;
    free(path);
    return clip;
}

// As thresh-events writes a faint event; see FAINT_DETECTION_DECIMALS. A float has at most nine
// digits, and the quotients that soft labels are made of have fewer than seven or more than nine.
static bool is_own_detection(const Table *table) {
    static const char *const HEADINGS[] = {"filename", "onset", "offset", "event_label",
                                           "confidence"};
    for (int field = 0; field < (int)COUNT_OF(HEADINGS); field++)
        if (strcmp(table_heading(table, field), HEADINGS[field]) != 0)
            return false;
    if (table_decimals(table, 1) != 3 || table_decimals(table, 2) != 3)
        return false;
    const char *confidence = table_text(table, 4);
    return strchr(confidence, 'e') ||
           (table_decimals(table, 4) >= FAINT_DETECTION_DECIMALS &&
            strlen(confidence + strspn(confidence, "0.,")) <= FLT_DECIMAL_DIG);
}

// A list of labels in quotes, as pandas writes it, is an event of each class.
static bool add_plain_row(LabelRows *rows, Event event, EventDetails details, Error *err) {
    if (details.confidence < SOFT_LABEL_CUT && rows->faint_rows == FAINT_UNSEEN)
        rows->faint_rows = is_own_detection(rows->table) ? FAINT_DETECTIONS : FAINT_SOFT_LABELS;
    bool is_soft = rows->faint_rows != FAINT_DETECTIONS;
    const char *text = rows->text;
    if (text[0] != '[' || (text[1] != '\'' && text[1] != '"') || text[strlen(text) - 1] != ']')
        return reader_add(rows->reader, event, text, details, is_soft, err);
    Names classes = {0};
    bool ok = tags_split(text, &classes, &(bool){false}, err) || reader_blame(rows->reader, err);
    for (int i = 0; ok && i < classes.count; i++)
        ok = reader_add(rows->reader, event, classes.items[i], details, is_soft, err);
    names_free(&classes);
    return ok;
}

bool read_event_row(LabelRows *rows, Error *err) {
    LabelReader *reader = rows->reader;
    const Layout *layout = rows->layout;
    if (layout->style == STYLE_LABEL_TRACK && strcmp(table_text(rows->table, 0), "\\") == 0)
        return true; // the frequency range of the label above

    Event event = {0};
    if (layout->style != STYLE_LABEL_TRACK) {
        event.clip = row_clip(rows, err);
        if (event.clip < 0)
            return false;
        bool is_clip_alone = is_missing(row_cell(rows, ROLE_ONSET)) &&
                             is_missing(row_cell(rows, ROLE_OFFSET)) &&
                             is_missing(row_cell(rows, ROLE_LABEL));
        if (is_clip_alone)
            return check_clip_alone(rows, err);
    }
    EventDetails details;
    if (!read_times(rows, &event, err) || !row_details(rows, &details, err) ||
        !copy_label(rows, err))
        return false;
    if (layout->style == STYLE_LABEL_TRACK)
        return add_track_label(rows, event, details, err);
    if (layout->style == STYLE_CLASS_COLUMNS)
        return add_class_columns(rows, event, details, err);
    if (layout->style == STYLE_RAVEN)
        return add_selection(rows, event, details, err);
    if (layout->fields[ROLE_LABEL] < 0 && !reader->default_label)
        return FAIL_ROW(reader, err, "no header row with a column \"event_label\"; %s",
                        "--columns names another, and --default-label needs none");
    return add_plain_row(rows, event, details, err);
}
