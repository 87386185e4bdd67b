#include "labels/folder.h"

#include <float.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/clip_name.h"
#include "labels/layout.h"
#include "labels/reader.h"

#define TABLE_EXTENSIONS "tsv|csv"
// With those that are refused by name, so that their clips do not pass for silent ones.
#define LABEL_EXTENSIONS TABLE_EXTENSIONS "|txt|ann|lab|rttm|json|jsonl|textgrid|svl|eaf"
// What BirdNET writes beside its results.
#define BIRDNET_NOTES                                                                              \
    "BirdNET_analysis_params.csv|birdnet.analyze-params.csv|BirdNET_SelectionTable.list.txt"

// Adds the paths of the files below `folder` that have one of the extensions.
static bool list_files(const char *folder, const char *extensions, Names *paths, Error *err) {
    Names files = {0};
    bool ok = folder_walk(folder, &files, err);
    for (int i = 0; ok && i < files.count; i++) {
        const char *name = files.items[i];
        bool is_note =
            strcasestr(name, "BirdNET") && heading_rank(path_base(name), BIRDNET_NOTES) >= 0;
        if (is_note || heading_rank(path_extension(name), extensions) < 0)
            continue;
        char *path = format_text(err, "%s/%s", folder, name);
        ok = path && names_add(paths, path, err) >= 0;
        free(path);
    }
    names_free(&files);
    return ok;
}

bool read_label_folder(LabelReader *reader, Error *err) {
    Labels *labels = reader->labels;
    if (!list_files(labels->path, LABEL_EXTENSIONS, &labels->files, err))
        return false;
    if (!labels->files.count)
        return FAIL(err, "%s: no label files, such as .txt, .tsv or .csv", labels->path);
    for (int i = 0; i < labels->files.count; i++) {
        const char *path = labels->files.items[i];
        reader->place.file = i;
        if (!read_label_file(reader, path, path + strlen(labels->path) + 1, err))
            return false;
    }
    return true;
}

// Events without labels may have further columns too. Scores start at 0, go on without a gap, and
// have a column that plays no other role.
static bool has_scored_frames(Table *table, bool found, bool *scores, Error *err) {
    enum { ROWS_TO_CHECK = 3 };
    int roles = 0, onset_field = table_field(table, ROLE_ONSET);
    for (int role = 0; role < NAMED_ROLES; role++)
        roles += table_field(table, role) >= 0;
    *scores = found && table_width(table) > roles;
    double onset, end = 0;
    Error unused;
    for (int row = 0; *scores && found && row < ROWS_TO_CHECK; row++) {
        *scores =
            table_number(table, onset_field, end - 1e-6, end + 1e-6, &onset, &unused) &&
            table_number(table, table_field(table, ROLE_OFFSET), 0, MAX_LABEL_SECONDS, &end,
                         &unused) &&
            table_number(table, table_width(table) - 1, -DBL_MAX, DBL_MAX, &(double){0}, &unused);
        if (!table_next(table, &found, err))
            return false;
    }
    return true;
}

// Scores have times and a column per class, but no labels, file names or verdicts.
static bool holds_scores(const LabelReader *reader, const char *path, bool *scores, Error *err) {
    LayoutSearch search;
    Table *table = table_open(path, layout_format(&search, &reader->named, reader->kind), err);
    bool found = false, ok = table && table_next(table, &found, err);
    *scores = ok && table_has_header(table) && table_field(table, ROLE_OFFSET) >= 0 &&
              table_field(table, ROLE_FILENAME) < 0 && table_field(table, ROLE_LABEL) < 0 &&
              table_field(table, ROLE_SELECTION) < 0;
    for (int field = 0; *scores && found && field < table_width(table); field++)
        *scores = !is_class_verdict(table_text(table, field));
    if (*scores && reader->default_label)
        ok = has_scored_frames(table, found, scores, err);
    table_close(table);
    return ok;
}

// What the tables read so far show.
typedef struct {
    Names clips;
    int with_rows;
    bool names_other_clip; // one names a clip that it is not named after
    bool shares_clip;
} Survey;

static bool is_named_after(const char *path, const char *clip) {
    const char *file = path_base(path), *base = path_base(clip);
    size_t length = clip_stem_length(base);
    return strncmp(file, base, length) == 0 && file[length] == '.';
}

static bool survey_table(Survey *survey, const char *folder, const char *path,
                         const LabelOptions *options, Error *err) {
    Labels labels;
    LabelReader reader;
    bool ok = reader_start(&reader, &labels, folder, LABELS_DETECTIONS, options, err) &&
              names_add(&labels.files, path, err) >= 0 &&
              read_label_file(&reader, path, path_base(path), err);
    survey->with_rows += ok && reader.names_a_clip;
    for (int i = 0; ok && reader.names_a_clip && i < labels.clips.names.count; i++) {
        const char *clip = labels.clips.names.items[i];
        survey->names_other_clip |= !is_named_after(path, clip);
        survey->shares_clip |= names_find(&survey->clips, clip) >= 0;
        ok = names_add(&survey->clips, clip, err) >= 0;
    }
    reader_free(&reader);
    labels_free(&labels);
    return ok;
}

// Operating points speak of the same clips, unless all but one of them are empty.
static bool are_operating_points(const char *folder, const Names *tables,
                                 const LabelOptions *options, bool *points, Error *err) {
    Survey survey = {0};
    bool ok = true;
    *points = false;
    for (int i = 0; ok && !*points && i < tables->count; i++) {
        ok = survey_table(&survey, folder, tables->items[i], options, err);
        *points = survey.names_other_clip && survey.shares_clip;
    }
    *points |= survey.names_other_clip && survey.with_rows == 1;
    names_free(&survey.clips);
    return ok;
}

bool label_folder_survey(const char *folder, const LabelOptions *options, FolderKind *kind,
                         Names *tables, Error *err) {
    Labels labels;
    LabelReader reader;
    bool scores = false, points = false;
    bool ok = reader_start(&reader, &labels, folder, LABELS_DETECTIONS, options, err) &&
              list_files(folder, TABLE_EXTENSIONS, tables, err);
    if (ok && tables->count)
        ok = holds_scores(&reader, tables->items[0], &scores, err);
    if (ok && !scores)
        ok = are_operating_points(folder, tables, options, &points, err);
    *kind = scores ? FOLDER_SCORES : points ? FOLDER_OPERATING_POINTS : FOLDER_ONE_LIST;
    reader_free(&reader);
    labels_free(&labels);
    return ok;
}
