#include "score/system.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/jobs.h"
#include "base/memory.h"
#include "labels/table.h"
#include "stream/source.h"

static bool carry_labels(Labels *labels, const ClipStart *start, Error *err) {
    int clip = start->has_events ? labels_add_clip(labels, start->name, err) : 0;
    bool ok = clip >= 0;
    for (int i = 0; ok && i < start->event_count; i++) {
        ClipEvent event = start->events[i];
        ok = labels_add_event(labels, (Event){event.onset, event.offset, .clip = clip}, event.label,
                              0, err);
    }
    return ok;
}

static bool take_record(System *system, const Record *record, Error *err) {
    Posteriors *p = &system->posteriors;
    if (record->type == RECORD_CLIP_START)
        return posteriors_add_clip(p, record->clip.name, err) &&
               carry_labels(&system->carried, &record->clip, err);
    if (record->type == RECORD_END)
        system->failed = record->failed;
    if (record->type == RECORD_END || record->type == RECORD_OTHER)
        return true;
    ClipScores *clip = &p->clips[p->names.count - 1];
    if (record->type == RECORD_TAGS)
        return clip_scores_add_tags(clip, record->values, p->header.width, err);
    if (record->type == RECORD_FRAMES)
        return clip_scores_add_frames(clip, record->values, record->frame_count, p->header.width,
                                      err);
    clip->duration = record->duration;
    return true;
}

static bool read_streams(System *system, char *const *paths, int count, Error *err) {
    StreamReader *reader = stream_open(paths, count, KIND_POSTERIOR, err);
    if (!reader)
        return false;
    system->has_scores = true;
    Record record = {0};
    bool ok = header_copy(&system->posteriors.header, stream_header(reader), err) &&
              (system->carried.path = copy_text(stream_path(reader), err));
    while (ok && record.type != RECORD_END)
        ok = stream_read(reader, &record, err) && take_record(system, &record, err);
    stream_close(reader);
    return ok;
}

typedef struct {
    Labels *lists;
    char *const *paths;
} ListWork;

static bool read_list(void *context, int i, Error *err) {
    const ListWork *work = context;
    return labels_read_strong(&work->lists[i], work->paths[i], err);
}

static bool read_lists(System *system, char *const *paths, int count, Pool *pool, Error *err) {
    if (!(system->lists = allocate(count, sizeof *system->lists, err)))
        return false;
    system->list_count = count;
    return run_jobs(pool, count, read_list, &(ListWork){system->lists, paths}, err);
}

static bool list_tables(const char *folder, Names *tables, Error *err) {
    Names files = {0};
    bool ok = folder_walk(folder, &files, err);
    for (int i = 0; ok && i < files.count; i++) {
        const char *extension = path_extension(files.items[i]);
        if (strcasecmp(extension, ".tsv") != 0 && strcasecmp(extension, ".csv") != 0)
            continue;
        char *path = format_text(err, "%s/%s", folder, files.items[i]);
        ok = path && input_note(path, err) && names_add(tables, path, err) >= 0;
        free(path);
    }
    names_free(&files);
    return ok;
}

static bool read_tables(System *system, const char *folder, const Names *tables, Pool *pool,
                        Error *err) {
    static const Column columns[] = {{ONSET_NAMES, false}, {FILENAME_NAMES, true}};
    Table *first = table_open(tables->items[0], &(TableFormat){.columns = columns, 2}, err);
    if (!first)
        return false;
    system->has_scores = table_field(first, 1) < 0;
    table_close(first);
    return system->has_scores ? score_files_read(&system->posteriors, folder, tables, pool, err)
                              : read_lists(system, tables->items, tables->count, pool, err);
}

static bool read_folder(System *system, char *const *folder, Pool *pool, Error *err) {
    Names tables = {0};
    bool ok = list_tables(*folder, &tables, err) &&
              (tables.count ? read_tables(system, *folder, &tables, pool, err)
                            : read_lists(system, folder, 1, pool, err));
    names_free(&tables);
    return ok;
}

// A pipe cannot be looked into and then read from its start, so a copy is read in its place.
typedef struct {
    const char *name; // for messages
    int spool;        // -1 for a file
    char spool_path[32];
    bool is_stream;
} FirstInput;

static bool spool_pipe(FirstInput *input, int fd, Error *err) {
    input->spool = spool_open(err);
    if (input->spool < 0)
        return false;
    snprintf(input->spool_path, sizeof input->spool_path, "/dev/fd/%d", input->spool);
    char block[1 << 16];
    for (ssize_t got; (got = read(fd, block, sizeof block)) != 0;) {
        if (got < 0 && errno != EINTR)
            return FAIL(err, "%s", strerror(errno));
        if (got > 0 && !spool_write(input->spool, block, (size_t)got, err))
            return false;
    }
    lseek(input->spool, 0, SEEK_SET);
    return true;
}

// A stream starts with a msgpack map, and no text does. An empty input counts as a cut stream.
static bool inspect_input(FirstInput *input, const char *path, Error *err) {
    *input = (FirstInput){strcmp(path, "-") == 0 ? "stdin" : path, .spool = -1};
    if (is_folder(path))
        return true;
    int fd = input_open(path, err);
    if (fd < 0)
        return FAIL_IN(err, "%s", input->name);
    struct stat info;
    bool ok = (fstat(fd, &info) == 0 && S_ISREG(info.st_mode)) || spool_pipe(input, fd, err);
    int readable = input->spool >= 0 ? input->spool : fd;
    unsigned char first;
    input->is_stream =
        pread(readable, &first, 1, lseek(readable, 0, SEEK_CUR)) != 1 || starts_a_map(first);
    close(fd);
    return ok || FAIL_IN(err, "%s", input->name);
}

// Puts the pipe's name in place of its copy's, in the labels or else in the message.
static bool restore_name(const FirstInput *input, System *system, bool ok, Error *err) {
    size_t length = strlen(input->spool_path);
    if (!ok) {
        if (strncmp(err->text, input->spool_path, length) == 0 && err->text[length] == ':')
            error_set(err, "%s%s", input->name, err->text + length);
        return false;
    }
    Labels *labels = input->is_stream ? &system->carried : system->lists;
    free(labels->path);
    labels->path = copy_text(input->name, err);
    return labels->path;
}

bool system_read(System *system, char *const *paths, int count, Pool *pool, Error *err) {
    *system = (System){0};
    if (count == 1 && is_folder(paths[0]))
        return read_folder(system, paths, pool, err);
    char **inputs = allocate(count + 1, sizeof *inputs, err);
    if (!inputs)
        return false;
    inputs[0] = "-";
    for (int i = 0; i < count; i++)
        inputs[i] = paths[i];
    FirstInput first;
    bool ok = inspect_input(&first, inputs[0], err);
    if (first.spool >= 0)
        inputs[0] = first.spool_path;
    if (ok)
        ok = first.is_stream ? read_streams(system, inputs, MAX(1, count), err)
                             : read_lists(system, inputs, MAX(1, count), pool, err);
    if (first.spool >= 0) {
        ok = restore_name(&first, system, ok, err);
        close(first.spool);
    }
    free(inputs);
    return ok;
}

void system_free(System *system) {
    posteriors_free(&system->posteriors);
    labels_free(&system->carried);
    for (int i = 0; i < system->list_count; i++)
        labels_free(&system->lists[i]);
    free(system->lists);
    *system = (System){0};
}
