#include "labels/labels.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/table.h"

enum { STRONG_ONSET, STRONG_OFFSET, STRONG_LABEL, STRONG_FILE };
static const Column STRONG_COLUMNS[] = {
    {ONSET_NAMES, false},
    {OFFSET_NAMES, false},
    {"event_label|label|class|event|annotation", false},
    {FILENAME_NAMES, false},
};

// Both of these have the file name first.
static const Column WEAK_COLUMNS[] = {
    {FILENAME_NAMES, false}, {"event_labels|labels|tags|event_label|label|classes|class", false}};
static const Column DURATION_COLUMNS[] = {{FILENAME_NAMES, false},
                                          {"duration|duration_s|length|seconds", false}};

typedef bool RowReader(Labels *labels, Table *table, Error *err);

static int mention(Mentions *mentions, const char *name, struct Place place, Error *err) {
    int known = mentions->names.count;
    if (!RESERVE(mentions->places, mentions->capacity, known + 1, err))
        return -1;
    mentions->places[known] = place;
    return names_add(&mentions->names, name, err);
}

static int mention_clip(Labels *labels, const Table *table, int column, Error *err) {
    const char *name = table_text(table, table_field(table, column));
    if (!*name) {
        (void)FAIL_AT(table, err, "the file name is empty");
        return -1;
    }
    int last = labels->count ? labels->events[labels->count - 1].clip : -1;
    if (last >= 0 && strcmp(labels->clips.names.items[last], name) == 0)
        return last;
    return mention(&labels->clips, name, (struct Place){0, table_line(table)}, err);
}

int labels_add_clip(Labels *labels, const char *name, Error *err) {
    return mention(&labels->clips, name, (struct Place){0}, err);
}

bool labels_add_event(Labels *labels, Event event, const char *class, int line, Error *err) {
    struct Place place = {event.clip, line};
    if ((event.label = mention(&labels->classes, class, place, err)) < 0 ||
        !RESERVE(labels->events, labels->capacity, labels->count + 1, err))
        return false;
    labels->events[labels->count++] = event;
    return true;
}

// How pandas, R and spreadsheets write a missing value.
static bool is_missing(const char *text) {
    static const char *const spellings[] = {"", "nan", "na", "n/a", "#n/a", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(spellings) && (*text < '0' || *text > '9'); i++)
        if (strcasecmp(text, spellings[i]) == 0)
            return true;
    return false;
}

static bool read_event(Labels *labels, Table *table, int clip, Error *err) {
    int onset = table_field(table, STRONG_ONSET), offset = table_field(table, STRONG_OFFSET);
    const char *class = table_text(table, table_field(table, STRONG_LABEL));
    if (is_missing(table_text(table, onset)) && is_missing(table_text(table, offset)) &&
        is_missing(class))
        return true;
    Event event = {.clip = clip};
    if (!table_number(table, onset, 0, MAX_LABEL_SECONDS, &event.onset, err) ||
        !table_number(table, offset, 0, MAX_LABEL_SECONDS, &event.offset, err))
        return false;
    if (event.offset < event.onset)
        return FAIL_AT(table, err, "offset %s is before onset %s", table_text(table, offset),
                       table_text(table, onset));
    return *class ? labels_add_event(labels, event, class, table_line(table), err)
                  : FAIL_AT(table, err, "the event has no label");
}

static bool read_strong_row(Labels *labels, Table *table, Error *err) {
    int clip = mention_clip(labels, table, STRONG_FILE, err);
    return clip >= 0 && read_event(labels, table, clip, err);
}

// A row that starts with a backslash gives the frequency range of the label above it.
static bool read_audacity_row(Labels *labels, Table *table, Error *err) {
    return strcmp(table_text(table, 0), "\\") == 0 ||
           read_event(labels, table, labels->clips.names.count - 1, err);
}

static bool read_tags(Labels *labels, const Table *table, int clip, const char *list, Error *err) {
    while (*(list += strspn(list, ",; "))) {
        int length = (int)strcspn(list, ",;");
        while (list[length - 1] == ' ')
            length--;
        char *tag = format_text(err, "%.*s", length, list);
        bool ok =
            tag && labels_add_event(labels, (Event){.clip = clip}, tag, table_line(table), err);
        free(tag);
        if (!ok)
            return false;
        list += length;
    }
    return true;
}

// A list of tags that was saved without quotes spills over into further fields.
static bool read_weak_row(Labels *labels, Table *table, Error *err) {
    int clip = mention_clip(labels, table, 0, err), first = table_field(table, 1);
    if (clip < 0)
        return false;
    bool spills = first == table_width(table) - 1;
    if (!spills && *table_text(table, table_width(table)))
        return FAIL_AT(table, err, "more fields than the header has; a list of tags needs quotes");
    for (int field = first; field < (spills ? table_row_width(table) : first + 1); field++) {
        const char *list = table_text(table, field);
        if (!is_missing(list) && !read_tags(labels, table, clip, list, err))
            return false;
    }
    return true;
}

static bool read_duration_row(Labels *labels, Table *table, Error *err) {
    if (strcasecmp(table_text(table, table_field(table, 0)), "total") == 0)
        return FAIL_AT(table, err, "a total would count as a clip: remove the row");
    int known = labels->clips.names.count, clip = mention_clip(labels, table, 0, err);
    double duration;
    if (clip < 0 ||
        !table_number(table, table_field(table, 1), 0, MAX_LABEL_SECONDS, &duration, err) ||
        !RESERVE(labels->durations, labels->duration_capacity, clip + 1, err))
        return false;
    if (clip < known && labels->durations[clip] != duration)
        return FAIL_AT(table, err, "%s has another duration in line %d",
                       labels->clips.names.items[clip], labels->clips.places[clip].line);
    labels->durations[clip] = duration;
    return true;
}

static bool read_rows(Labels *labels, const char *path, const TableFormat *format,
                      RowReader *read_row, Error *err) {
    Table *table = table_open(path, format, err);
    bool ok = table, found = true;
    while (ok && found)
        ok = table_next(table, &found, err) && (!found || read_row(labels, table, err));
    table_close(table);
    return ok;
}

static bool read_audacity_file(Labels *labels, const char *name, Error *err) {
    const TableFormat format = {STRONG_COLUMNS, STRONG_FILE, .header_optional = true};
    int known = labels->clips.names.count;
    char *path = format_text(err, "%s/%s", labels->path, name);
    char *clip = format_text(err, "%.*s", (int)(path_extension(name) - name), name);
    bool ok = path && clip && names_add(&labels->files, path, err) >= 0 &&
              mention(&labels->clips, clip, (struct Place){known, 1}, err) >= 0 &&
              (labels->clips.names.count > known ||
               FAIL(err, "%s: a second label file for %s", path, clip)) &&
              read_rows(labels, path, &format, read_audacity_row, err);
    free(path);
    free(clip);
    return ok;
}

static bool read_audacity_folder(Labels *labels, Error *err) {
    Names files = {0};
    bool ok = folder_walk(labels->path, &files, err);
    for (int i = 0; ok && i < files.count; i++)
        if (strcasecmp(path_extension(files.items[i]), ".txt") == 0)
            ok = read_audacity_file(labels, files.items[i], err);
    names_free(&files);
    return ok && (labels->files.count || FAIL(err, "%s: no .txt label files", labels->path));
}

static bool start(Labels *labels, const char *path, Error *err) {
    *labels = (Labels){.path = copy_text(strcmp(path, "-") == 0 ? "stdin" : path, err)};
    return labels->path;
}

bool labels_read_strong(Labels *labels, const char *path, Error *err) {
    const TableFormat format = {.columns = STRONG_COLUMNS, COUNT_OF(STRONG_COLUMNS)};
    return start(labels, path, err) &&
           (is_folder(path) ? read_audacity_folder(labels, err)
                            : read_rows(labels, path, &format, read_strong_row, err));
}

bool labels_read_weak(Labels *labels, const char *path, Error *err) {
    const TableFormat format = {WEAK_COLUMNS, COUNT_OF(WEAK_COLUMNS), .open_ended = true};
    return start(labels, path, err) && read_rows(labels, path, &format, read_weak_row, err);
}

bool labels_read_durations(Labels *labels, const char *path, Error *err) {
    const TableFormat format = {.columns = DURATION_COLUMNS, COUNT_OF(DURATION_COLUMNS)};
    return start(labels, path, err) && read_rows(labels, path, &format, read_duration_row, err);
}

bool labels_blame(const Labels *labels, const Mentions *mentions, int index, Error *err) {
    struct Place place = mentions->places[index];
    const char *path = labels->files.count ? labels->files.items[place.clip] : labels->path;
    return place.line ? FAIL_IN(err, "%s:%d", path, place.line) : FAIL_IN(err, "%s", path);
}

void labels_free(Labels *labels) {
    free(labels->path);
    names_free(&labels->files);
    names_free(&labels->clips.names);
    names_free(&labels->classes.names);
    free(labels->clips.places);
    free(labels->classes.places);
    free(labels->events);
    free(labels->durations);
    *labels = (Labels){0};
}
