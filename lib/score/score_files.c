// sed_scores_eval's score files: one per clip, with onset, offset and a column per class.
#include "score/system.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/jobs.h"
#include "base/memory.h"
#include "labels/match.h"
#include "labels/table.h"

enum { ONSET, OFFSET, MICROSECONDS = 1000000 };
enum { FIRST_SCORES = 4096 }; // room for a usual clip, which then needs no growing
static const Column COLUMNS[] = {{ONSET_NAMES, false}, {OFFSET_NAMES, false}};
static const TableFormat FORMAT = {.columns = COLUMNS, COUNT_OF(COLUMNS), .all_numbers = true};

static bool holds_scores(const Table *table, int field) {
    return field != table_field(table, ONSET) && field != table_field(table, OFFSET) &&
           *table_heading(table, field);
}

static bool read_classes(Header *header, const char *path, Error *err) {
    Table *table = table_open(path, &FORMAT, err);
    bool ok = table;
    for (int field = 0; ok && field < table_width(table); field++)
        ok = !holds_scores(table, field) ||
             names_add(&header->classes, table_heading(table, field), err) >= 0;
    table_close(table);
    header->width = header->classes.count;
    return ok && ((header->width > 0 && header->width <= MAX_CLASSES) ||
                  FAIL(err, "%s: %d classes, not 1 to %d", path, header->width, MAX_CLASSES));
}

// fields[class] becomes that class's field + 1.
static bool find_classes(const Table *table, const Names *classes, int *fields, Error *err) {
    for (int field = 0; field < table_width(table); field++) {
        const char *heading = table_heading(table, field);
        if (!holds_scores(table, field))
            continue;
        int label = class_find(classes, heading);
        if (label < 0 || fields[label])
            return FAIL_AT(table, err, "class \"%s\" is %s", heading,
                           label < 0 ? "not in the folder's first file" : "there twice");
        fields[label] = field + 1;
    }
    for (int label = 0; label < classes->count; label++)
        if (!fields[label])
            return FAIL_AT(table, err, "no column for class \"%s\"", classes->items[label]);
    return true;
}

typedef struct {
    Table *table;
    int *fields, classes;
    ClipScores *clip;
    double *scores; // [frames][classes]
    size_t score_capacity, edge_capacity;
} ScoreFile;

ALWAYS_INLINE bool read_time(const ScoreFile *f, int column, double min, double *seconds,
                             Error *err) {
    const double *numbers = table_numbers(f->table);
    int field = table_field(f->table, column);
    if (!numbers || numbers[field] < min || numbers[field] > MAX_LABEL_SECONDS)
        return table_number(f->table, field, min, MAX_LABEL_SECONDS, seconds, err);
    *seconds = numbers[field];
    return true;
}

static bool read_frame(ScoreFile *f, Error *err) {
    ClipScores *clip = f->clip;
    size_t frame = clip->frame_count, at = frame * f->classes;
    double onset, offset;
    if (!RESERVE(f->scores, f->score_capacity, MAX(at + f->classes, FIRST_SCORES), err) ||
        !RESERVE(clip->edges, f->edge_capacity, frame + 2, err) ||
        !read_time(f, ONSET, 0, &onset, err) || !read_time(f, OFFSET, onset, &offset, err))
        return false;
    if (frame && (fabs(onset - clip->duration) > 1e-5 || onset < clip->edges[frame - 1]))
        return FAIL_AT(f->table, err, "the frame starts at %g, but the one before ends at %g",
                       onset, clip->duration);
    clip->edges[frame] = onset;
    clip->edges[frame + 1] = clip->duration = offset;
    const double *numbers = table_numbers(f->table);
    for (int c = 0; c < f->classes; c++) {
        int field = f->fields[c] - 1;
        if (numbers)
            f->scores[at + c] = numbers[field];
        else if (!table_number(f->table, field, -FLT_MAX, FLT_MAX, &f->scores[at + c], err))
            return false;
    }
    clip->frame_count++;
    return true;
}

static bool store_scores(const ScoreFile *f, Error *err) {
    ClipScores *clip = f->clip;
    size_t frames = clip->frame_count, count = frames * f->classes;
    if (!f->scores) // a file of no frames
        return true;
    if (!RESERVE(clip->values, clip->capacity, count, err))
        return false;
    bool were_floats = true;
    for (size_t i = 0; i < count; i++) {
        clip->values[i] = (float)f->scores[i];
        were_floats &= clip->values[i] == f->scores[i];
    }
    if (were_floats)
        return true;
    clip->precise = allocate(count, sizeof *clip->precise, err);
    for (int c = 0; clip->precise && c < f->classes; c++)
        for (size_t frame = 0; frame < frames; frame++)
            clip->precise[c * frames + frame] = f->scores[frame * f->classes + c];
    return clip->precise;
}

typedef struct {
    Posteriors *posteriors;
    const Names *files;
} FolderWork;

static bool read_file(void *context, int i, Error *err) {
    const FolderWork *work = context;
    const Names *classes = &work->posteriors->header.classes;
    ScoreFile file = {.classes = classes->count, .clip = &work->posteriors->clips[i]};
    file.table = table_open(work->files->items[i], &FORMAT, err);
    if (!file.table)
        return false;
    file.fields = allocate(classes->count, sizeof(int), err);
    bool found = true, ok = file.fields && find_classes(file.table, classes, file.fields, err);
    while (ok && found)
        ok = table_next(file.table, &found, err) && (!found || read_frame(&file, err));
    ok = ok && store_scores(&file, err);
    table_close(file.table);
    free(file.scores);
    free(file.fields);
    return ok;
}

bool score_files_read(Posteriors *posteriors, const char *folder, const Names *files, Pool *pool,
                      Error *err) {
    Header *header = &posteriors->header;
    *header = (Header){.kind = KIND_POSTERIOR, .hop = 1, .rate = MICROSECONDS};
    bool ok = read_classes(header, files->items[0], err);
    for (int i = 0; ok && i < files->count; i++) {
        const char *file = files->items[i] + strlen(folder) + 1;
        char *name = format_text(err, "%.*s", (int)(path_extension(file) - file), file);
        ok = name && (posteriors_add_clip(posteriors, name, err) || FAIL_IN(err, "%s", folder));
        free(name);
    }
    if (!ok || !run_jobs(pool, files->count, read_file, &(FolderWork){posteriors, files}, err))
        return false;
    double longest[2] = {0}; // of first frames, and of inner ones
    for (int i = 0; i < files->count; i++) {
        const ClipScores *clip = &posteriors->clips[i];
        // A tagger's first and last frames are longer than the rest.
        bool inner = clip->frame_count > 2;
        double length = clip->frame_count ? clip->edges[inner + 1] - clip->edges[inner] : 0;
        longest[inner] = MAX(longest[inner], MIN(1000, length));
    }
    header->hop = MAX(1, (int)lround(longest[longest[1] > 0] * MICROSECONDS));
    return true;
}
