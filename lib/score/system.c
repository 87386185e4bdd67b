#include "score/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/jobs.h"
#include "base/memory.h"
#include "labels/table.h"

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
        ok = path && names_add(tables, path, err) >= 0;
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

// A pipe cannot be looked into and then read from its start, so a copy becomes stdin.
static bool spool_to_stdin(int fd) {
    FILE *copy = tmpfile();
    char block[1 << 16];
    ssize_t got = -1;
    while (copy && ((got = read(fd, block, sizeof block)) > 0 || (got < 0 && errno == EINTR)))
        if (got > 0 && fwrite(block, 1, (size_t)got, copy) != (size_t)got)
            break;
    bool ok = copy && got == 0 && fflush(copy) == 0 && lseek(fileno(copy), 0, SEEK_SET) == 0 &&
              dup2(fileno(copy), STDIN_FILENO) >= 0;
    if (copy)
        fclose(copy);
    return ok;
}

// A stream starts with a msgpack map, and no text does. An empty input counts as a cut stream.
static bool holds_stream(char **path, bool *is_stream, Error *err) {
    const char *name = strcmp(*path, "-") == 0 ? "stdin" : *path;
    int fd = name == *path ? open(name, O_RDONLY) : dup(STDIN_FILENO), readable = fd;
    struct stat info;
    bool ok = fd >= 0 && fstat(fd, &info) == 0;
    if (ok && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) {
        ok = spool_to_stdin(fd);
        readable = STDIN_FILENO;
        *path = "-";
    }
    unsigned char first = 0x80;
    ok = (ok && (S_ISDIR(info.st_mode) || pread(readable, &first, 1, 0) >= 0)) ||
         FAIL_ERRNO(err, name);
    *is_stream =
        ok && !S_ISDIR(info.st_mode) && (first >> 4 == 8 || first == 0xde || first == 0xdf);
    if (fd >= 0)
        close(fd);
    return ok;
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
    bool is_stream, ok = holds_stream(&inputs[0], &is_stream, err) &&
                         (is_stream ? read_streams(system, inputs, MAX(1, count), err)
                                    : read_lists(system, inputs, MAX(1, count), pool, err));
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
