// Tells a label file's format from its first bytes, and its clip from its name.
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/reader.h"
#include "labels/store.h"

// Formats that are known but not read, and what to do instead.
static const struct {
    const char *start, *advice;
} FOREIGN[] = {
    {"File type = \"ooTextFile",
     "a Praat TextGrid, which is not read: export its intervals as a table"},
    {"<?xml", "XML, as from Sonic Visualiser or ELAN, which is not read: export it as CSV"},
    {"PK\3\4", "a workbook or an archive, which is not read: save the sheet as CSV"},
};

static size_t without_suffix(const char *name, size_t length, const char *suffix) {
    size_t size = strlen(suffix);
    bool has = length > size && strncasecmp(name + length - size, suffix, size) == 0;
    return has ? length - size : length;
}

// The length of the clip's name in "a.txt", "a.BirdNET.results.csv" or "a.Table.1.selections.txt".
static size_t own_clip_length(const char *name, bool *is_numbered) {
    static const char *const SUFFIXES[] = {".selections",
                                           ".BirdNET.selection.table",
                                           ".BirdNET.selections",
                                           ".BirdNET.results",
                                           ".BirdNET.results.r",
                                           ".BirdNET.results.kaleidoscope",
                                           ".Band.Limited.Energy.Detector.selections"};
    size_t stem = (size_t)(path_extension(name) - name), length = stem;
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        size_t shorter = without_suffix(name, stem, SUFFIXES[i]);
        length = MIN(length, shorter);
    }
    size_t number = length;
    while (number > 0 && isdigit((unsigned char)name[number - 1]))
        number--;
    size_t table = without_suffix(name, number, ".Table.");
    *is_numbered = table < number;
    return *is_numbered ? table : length;
}

static bool is_json(const char *start) {
    if (*start != '{' && *start != '[')
        return false;
    char next = start[1 + strspn(start + 1, " \t\r\n")];
    return next && strchr(*start == '{' ? "\"" : "{]", next);
}

// Only formats without a header can be empty; an empty table is what a failed command leaves.
static bool read_empty_file(LabelReader *reader, const char *name, Error *err) {
    const char *extension = path_extension(name);
    if (reader->labels->files.count || strcasecmp(extension, ".jsonl") == 0)
        return true;
    if (has_events(reader->kind) && heading_rank(extension, "txt|ann|lab") >= 0)
        return reader_clip(reader, NULL, err) >= 0;
    return FAIL_ROW(reader, err, "empty: no header row and no labels");
}

static bool read_lines(LabelReader *reader, Lines *lines, const char *name, Error *err) {
    const char *start = lines_peek(lines, err);
    if (!start)
        return reader_blame(reader, err);
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        if (strncmp(start, FOREIGN[i].start, strlen(FOREIGN[i].start)) == 0)
            return FAIL_ROW(reader, err, "%s", FOREIGN[i].advice);
    if (lines->ended && start == lines->data + lines->end)
        return read_empty_file(reader, name, err);
    if (!is_json(start))
        return read_label_table(reader, lines, err);
    if (reader->kind == LABELS_DURATIONS)
        return FAIL_ROW(reader, err, "JSON, where a table of durations is needed");
    return read_label_json(reader, lines, err);
}

bool read_label_file(LabelReader *reader, const char *path, const char *name, Error *err) {
    char *own_clip =
        format_text(err, "%.*s", (int)own_clip_length(name, &reader->is_one_of_many), name);
    if (!own_clip)
        return false;
    reader->own_clip = own_clip;
    reader->folder_length = (int)(path_base(name) - name);
    reader->names_a_clip = false;
    reader->last_clip = -1;
    reader->place.line = 0;
    Lines lines;
    bool ok = lines_open(&lines, path, err) ? read_lines(reader, &lines, name, err)
                                            : reader_blame(reader, err);
    lines_close(&lines);
    // In a folder, a file without rows says that its own clip has no events.
    reader->place.line = 0;
    if (ok && reader->last_clip < 0 && reader->labels->files.count)
        ok = reader_clip(reader, NULL, err) >= 0;
    reader->own_clip = NULL;
    free(own_clip);
    return ok;
}

bool labels_read(Labels *labels, const char *path, LabelKind kind, const LabelOptions *options,
                 Error *err) {
    LabelReader reader;
    bool ok = reader_start(&reader, labels, path, kind, options, err);
    if (ok && kind != LABELS_DURATIONS && is_folder(path)) {
        ok = read_label_folder(&reader, err);
    } else if (ok) {
        ok = read_label_file(&reader, path, path_base(path), err);
        labels->clip_is_guessed = labels->clips.names.count == 1 && !reader.names_a_clip;
    }
    if (ok)
        reader_report_left_out(&reader);
    reader_free(&reader);
    return ok;
}
