#include "labels/label_rows.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "labels/clip_name.h"
#include "labels/clock.h"
#include "labels/decimal.h"
#include "labels/match.h"
#include "labels/store.h"
#include "labels/tags.h"

bool is_missing(const char *text) {
    static const char *const spellings[] = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(spellings) && (*text < '0' || *text > '9'); i++)
        if (strcasecmp(text, spellings[i]) == 0)
            return true;
    return false;
}

bool row_seconds(LabelRows *rows, int role, double *seconds, Error *err) {
    return table_seconds(rows->table, rows->layout->fields[role], rows->layout->units[role],
                         MAX_LABEL_SECONDS, seconds, err);
}

static bool read_presence(LabelRows *rows, int *presence, Error *err) {
    static const char *const WORDS[] = {[PRESENCE_PRESENT] = "1|yes|y|true|present|pos|positive",
                                        [PRESENCE_ABSENT] =
                                            "0|no|n|false|absent|not_present|neg|negative",
                                        [PRESENCE_UNSURE] = "unk|unknown|unsure|uncertain|maybe"};
    const char *text = row_cell(rows, ROLE_PRESENCE);
    if (is_missing(text))
        return true;
    double number;
    if (decimal_parse(text, -1, 1, &number, &(char){0}, err)) {
        *presence = number == 1   ? PRESENCE_PRESENT
                    : number == 0 ? PRESENCE_ABSENT
                                  : PRESENCE_UNSURE;
        if (number == round(number))
            return true;
    }
    for (*presence = PRESENCE_PRESENT; *presence <= PRESENCE_UNSURE; ++*presence)
        if (isalpha((unsigned char)*text) && heading_rank(text, WORDS[*presence]) >= 0)
            return true;
    return FAIL_ROW(
        rows->reader, err,
        "presence \"%s\" is not like 1, 0, yes or no; --columns presence=none ignores it", text);
}

// A confidence that is no fraction matters only where it would decide, and under a heading.
static bool read_confidence(LabelRows *rows, float *confidence, Error *err) {
    const char *text = row_cell(rows, ROLE_CONFIDENCE);
    if (is_missing(text))
        return true;
    char digits[64];
    size_t length = strcspn(text, " %");
    bool is_percent =
        strchr(text, '%') || rows->layout->units[ROLE_CONFIDENCE].kind == UNIT_PERCENT;
    snprintf(digits, sizeof digits, "%.*s", (int)MIN(length, sizeof digits - 1), text);
    double value, whole = is_percent ? 100 : 1;
    if (decimal_parse(digits, 0, whole, &value, &(char){0}, err)) {
        *confidence = (float)(value / whole);
        return true;
    }
    if (rows->reader->min_confidence == 0 || rows->layout->holds_detections ||
        !table_has_header(rows->table))
        return true;
    return FAIL_ROW(rows->reader, err,
                    "%s: \"%s\" is no confidence from 0 to 1; --columns confidence=none ignores it",
                    table_heading(rows->table, rows->layout->fields[ROLE_CONFIDENCE]), text);
}

bool row_details(LabelRows *rows, EventDetails *details, Error *err) {
    const int *fields = rows->layout->fields;
    *details = (EventDetails){.clock = NAN, .confidence = NAN};
    if (fields[ROLE_CLOCK] >= 0)
        details->clock = clock_parse(row_cell(rows, ROLE_CLOCK));
    if (fields[ROLE_PRESENCE] >= 0 && !read_presence(rows, &details->presence, err))
        return false;
    return fields[ROLE_CONFIDENCE] < 0 || read_confidence(rows, &details->confidence, err);
}

// A list of tags that was saved without quotes spills over into further fields.
static bool split_tag_fields(LabelRows *rows, Names *tags, bool *guessed, Error *err) {
    const Table *table = rows->table;
    int first = rows->layout->fields[ROLE_LABEL], width = table_width(table);
    bool spills = table_has_header(table) ? first == width - 1 : !rows->reader->named.has_positions;
    if (!spills && table_has_header(table) && *table_text(table, width))
        return FAIL(err, "more fields than the header has; a list of tags needs quotes");
    for (int field = first; field < (spills ? table_row_width(table) : first + 1); field++) {
        const char *list = table_text(table, field);
        if (!is_missing(list) && !tags_split(list, tags, guessed, err))
            return false;
    }
    return true;
}

static bool read_weak_row(LabelRows *rows, Error *err) {
    LabelReader *reader = rows->reader;
    Event event = {.clip = reader_clip(reader, row_cell(rows, ROLE_FILENAME), err)};
    EventDetails details;
    if (event.clip < 0 || !row_details(rows, &details, err))
        return false;
    Names tags = {0};
    bool guessed = false;
    bool ok = split_tag_fields(rows, &tags, &guessed, err) || reader_blame(reader, err);
    for (int i = 0; ok && i < tags.count; i++) {
        ok = reader_add(reader, event, tags.items[i], details, true, err);
        if (ok && guessed && strchr(tags.items[i], ','))
            ok = names_add(&rows->guessed, tags.items[i], err) >= 0;
    }
    names_free(&tags);
    return ok;
}

// "Dog, cat" is not safely one name in a file that also has Dog and Cat.
static bool check_guessed_tags(LabelRows *rows, Error *err) {
    const Labels *labels = rows->reader->labels;
    for (int i = 0; i < rows->guessed.count; i++) {
        const char *tag = rows->guessed.items[i];
        int class = class_find(&labels->classes.names, tag);
        bool are_classes = class >= 0;
        for (const char *part = tag; are_classes && *part; part += strspn(part, ", ")) {
            char name[256];
            size_t length = strcspn(part, ",");
            snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name - 1), part);
            are_classes = class_find(&labels->classes.names, name) >= 0;
            part += length;
        }
        if (are_classes) {
            error_set(err, "\"%s\" could be one class or several: end each with a semicolon", tag);
            return labels_blame(labels, &labels->classes, class, err);
        }
    }
    return true;
}

static bool read_duration_row(LabelRows *rows, Error *err) {
    LabelReader *reader = rows->reader;
    Labels *labels = reader->labels;
    const char *name = row_cell(rows, ROLE_FILENAME);
    if (strcasecmp(name, "total") == 0)
        return FAIL_ROW(reader, err, "a total would count as a clip: remove the row");
    int known = labels->clips.names.count, clip = reader_clip(reader, name, err);
    double duration;
    if (clip < 0 || !row_seconds(rows, ROLE_DURATION, &duration, err) ||
        !RESERVE(labels->durations, labels->duration_capacity, clip + 1, err))
        return false;
    if (clip < known && labels->durations[clip] != duration)
        return FAIL_ROW(reader, err, "%s has another duration in line %d", name,
                        labels->clips.places[clip].line);
    labels->durations[clip] = duration;
    return true;
}

static bool is_studio_json(const char *cell) {
    char next = *cell ? cell[1 + strspn(cell + 1, " \n")] : 0;
    return (*cell == '[' && (next == '{' || next == ']')) || (*cell == '{' && next == '"');
}

// Regions and several choices are JSON, in a column that the project names. A single choice is not.
static bool read_studio_row(LabelRows *rows, Error *err) {
    const Table *table = rows->table;
    LabelReader *reader = rows->reader;
    Event event = {.clip = reader_studio_clip(reader, row_cell(rows, ROLE_FILENAME), err)};
    if (event.clip < 0)
        return false;
    bool has_json = false;
    for (int field = 0; field < table_row_width(table); field++) {
        const char *cell = table_text(table, field);
        if (!is_studio_json(cell) || (*cell == '{' && reader->kind != LABELS_WEAK))
            continue;
        has_json = true;
        if (!read_studio_cell(reader, event.clip, cell, err))
            return false;
    }
    const char *choice = row_cell(rows, ROLE_LABEL);
    if (reader->kind != LABELS_WEAK)
        return has_json || is_missing(choice) ||
               FAIL_ROW(reader, err,
                        "no header row with a column \"onset\"; --columns names others");
    if (rows->layout->fields[ROLE_LABEL] < 0 && !has_json)
        return FAIL_ROW(reader, err,
                        "no header row with a column \"event_labels\"; --columns names others");
    return is_missing(choice) || is_studio_json(choice) ||
           reader_add(reader, event, choice, (EventDetails){.clock = NAN, .confidence = NAN}, true,
                      err);
}

typedef enum { LINE_ROW, LINE_TITLE, LINE_UNKNOWN } LineKind;

// What a line is that comes before the first sure row of a table without header. Only a single
// field of words is a title; anything else could be labels or headings that we do not know.
static LineKind classify_early_line(const LayoutSearch *search, const Table *table) {
    const char *first = table_text(table, 0);
    int filled = 0;
    for (int field = 0; field < table_row_width(table); field++)
        filled += *table_text(table, field) != '\0';
    bool is_clip = search->layout.fields[ROLE_FILENAME] == 0 && has_media_extension(first);
    if (!search->found_row)
        return is_clip && filled == 1 && search->kind != LABELS_DURATIONS ? LINE_ROW : LINE_UNKNOWN;
    if (is_clip || (filled > 1 && isdigit((unsigned char)*first)))
        return LINE_ROW;
    if (search->layout.style == STYLE_PLAIN && search->named->has_positions)
        return LINE_TITLE; // with the columns named, headings that we do not know do no harm
    return filled == 1 && !isdigit((unsigned char)*first) ? LINE_TITLE : LINE_UNKNOWN;
}

static bool read_row(LabelRows *rows, const LayoutSearch *search, Error *err) {
    LabelReader *reader = rows->reader;
    reader->place.line = table_line(rows->table);
    if (!table_has_header(rows->table) &&
        (!search->found_row || reader->place.line < search->first_row_line)) {
        LineKind kind = classify_early_line(search, rows->table);
        if (kind == LINE_TITLE)
            return true;
        if (kind == LINE_UNKNOWN) {
            layout_explain(search, err);
            return reader_blame(reader, err);
        }
    }
    if (rows->layout->style == STYLE_LABEL_STUDIO)
        return read_studio_row(rows, err);
    if (has_events(reader->kind))
        return read_event_row(rows, err);
    return reader->kind == LABELS_WEAK ? read_weak_row(rows, err) : read_duration_row(rows, err);
}

bool read_label_table(LabelReader *reader, Lines *lines, Error *err) {
    LayoutSearch search;
    LabelRows rows = {.reader = reader, .layout = &search.layout, .first_clip = -1};
    bool ok = false, found = false;
    rows.table = table_from_lines(lines, labels_file(reader->labels, reader->place),
                                  layout_format(&search, &reader->named, reader->kind), err);
    if (!rows.table)
        goto done;
    if (table_field(rows.table, ROLE_SELECTION) >= 0 && table_separator(rows.table) == '\t')
        table_take_quotes_literally(rows.table);
    if (!table_next(rows.table, &found, err))
        goto done;
    if (!layout_settle(&search, rows.table, found, err)) {
        reader->place.line = search.doubt ? search.first_row_line : 0;
        reader_blame(reader, err);
        goto done;
    }
    reader->labels->has_presence |=
        search.layout.fields[ROLE_PRESENCE] >= 0 || search.layout.style == STYLE_CLASS_COLUMNS;
    if (!found && search.layout.fields[ROLE_FILENAME] < 0 && reader_clip(reader, NULL, err) < 0)
        goto done;
    while (found)
        if (!read_row(&rows, &search, err) || !table_next(rows.table, &found, err))
            goto done;
    ok = check_guessed_tags(&rows, err);
done:
    table_close(rows.table);
    names_free(&rows.selections);
    names_free(&rows.guessed);
    free(rows.text);
    return ok;
}
