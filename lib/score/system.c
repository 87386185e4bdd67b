#include "score/system.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/jobs.h"
#include "base/memory.h"
#include "labels/folder.h"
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
               audio_paths_set(&system->audio, p->names.count - 1, record->clip.source_path, err) &&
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
    const LabelPaths *labels;
} ListWork;

static bool read_list(void *context, int i, Error *err) {
    const ListWork *work = context;
    return labels_read(&work->lists[i], work->paths[i], LABELS_DETECTIONS, &work->labels->reading,
                       err);
}

static bool read_lists(System *system, char *const *paths, int count, const LabelPaths *labels,
                       Pool *pool, Error *err) {
    system->lists = allocate(count, sizeof *system->lists, err);
    if (!system->lists)
        return false;
    system->list_count = count;
    return run_jobs(pool, count, read_list, &(ListWork){system->lists, paths, labels}, err);
}

static bool read_folder(System *system, char *folder, const LabelPaths *labels, Pool *pool,
                        Error *err) {
    Names tables = {0};
    FolderKind kind;
    bool ok = label_folder_survey(folder, &labels->reading, &kind, &tables, err);
    system->has_scores = ok && kind == FOLDER_SCORES;
    if (system->has_scores)
        ok = score_files_read(&system->posteriors, folder, &tables, pool, err);
    else if (ok && kind == FOLDER_OPERATING_POINTS)
        ok = read_lists(system, tables.items, tables.count, labels, pool, err);
    else if (ok)
        ok = read_lists(system, &folder, 1, labels, pool, err);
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

bool system_read(System *system, char *const *paths, int count, const LabelPaths *labels,
                 Pool *pool, Error *err) {
    *system = (System){0};
    if (count == 1 && is_folder(paths[0]))
        return read_folder(system, paths[0], labels, pool, err);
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
                             : read_lists(system, inputs, MAX(1, count), labels, pool, err);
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
    audio_paths_free(&system->audio);
    for (int i = 0; i < system->list_count; i++)
        labels_free(&system->lists[i]);
    free(system->lists);
    *system = (System){0};
}
