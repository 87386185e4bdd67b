#include "train/corpus.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/progress.h"
#include "labels/match.h"

// Takes over `name`, which may be NULL after a failure.
static Shelf *add_shelf(Corpus *corpus, char *name, Error *err) {
    Shelf *shelf = name ? allocate(1, sizeof *shelf, err) : NULL;
    if (!shelf) {
        free(name);
        return NULL;
    }
    *shelf = (Shelf){.name = name, .fd = -1, .next = corpus->shelves};
    return corpus->shelves = shelf;
}

// It has no name once it is open, so that it goes however the run ends. /tmp may be memory.
static bool open_spool(Corpus *corpus, Error *err) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/var/tmp";
    Shelf *spool = add_shelf(corpus, format_text(err, "%s/sedpipe-spool-XXXXXX", folder), err);
    if (!spool)
        return false;
    if ((spool->fd = mkstemp(spool->name)) < 0)
        return FAIL(err, "cannot spool to %s (TMPDIR): %s", folder, strerror(errno));
    unlink(spool->name);
    corpus->spool = spool;
    return true;
}

static bool spool_values(Corpus *corpus, const float *values, size_t count, int64_t *offset,
                         Error *err) {
    if (!corpus->spool && !open_spool(corpus, err))
        return false;
    *offset = lseek(corpus->spool->fd, 0, SEEK_CUR);
    for (size_t done = 0, size = count * sizeof(float); done < size;) {
        ssize_t put = write(corpus->spool->fd, (const char *)values + done, size - done);
        if (put < 0)
            return FAIL(err, "cannot spool to %s (TMPDIR): %s", corpus->spool->name,
                        strerror(errno));
        done += put;
    }
    return true;
}

// `shelf` is NULL for a pipe.
static bool add_frames(Corpus *corpus, const StreamReader *reader, const Shelf *shelf,
                       const Record *record, Error *err) {
    Clip *clip = &corpus->clips[corpus->names.count - 1];
    int bands = corpus->front_end.bands;
    Block block = {clip->frames, stream_values_place(reader).offset};
    if (!shelf && !spool_values(corpus, record->values, record_value_count(record, bands),
                                &block.offset, err))
        return false;
    clip->shelf = shelf ? shelf : corpus->spool;
    clip_add_frames(clip, record->values, record->frame_count, bands);
    if (!shelf && clip->block_count > 0) // a spooled clip is in one piece
        return true;
    if (!RESERVE(clip->blocks, clip->block_capacity, clip->block_count + 1, err))
        return false;
    clip->blocks[clip->block_count++] = block;
    return true;
}

static int add_class(void *context, const char *label, Error *err) {
    Corpus *corpus = context;
    int index = class_find(&corpus->classes, label);
    return index >= 0 ? index : names_add(&corpus->classes, label, err);
}

static bool add_clip(Corpus *corpus, const char *path, const ClipStart *start, Error *err) {
    int index = corpus->names.count;
    if (names_find(&corpus->names, start->name) >= 0)
        return FAIL(err, "%s: two clips are named \"%s\"", path, start->name);
    if (!RESERVE(corpus->clips, corpus->capacity, index + 1, err) ||
        names_add(&corpus->names, start->name, err) < 0)
        return false;
    corpus->clips[index] = (Clip){.name = corpus->names.items[index]};
    progress_show("reading clip %d", index + 1);
    return clip_take_labels(&corpus->clips[index], start, add_class, corpus, err);
}

static bool take_header(Corpus *corpus, const Header *header, Error *err) {
    if (!header->has_front_end || header->width != header->front_end.bands)
        return FAIL(err, "the header does not name the front end of its frames");
    if (corpus->has_front_end && !frontend_match(&header->front_end, &corpus->front_end, err))
        return false;
    corpus->front_end = header->front_end;
    corpus->has_front_end = true;
    for (int i = 0; i < header->classes.count; i++)
        if (add_class(corpus, header->classes.items[i], err) < 0)
            return false;
    return true;
}

// Leaves *shelf NULL unless `path` is a plain file.
static bool shelve(Corpus *corpus, const char *path, Shelf **shelf, Error *err) {
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat info;
    if ((is_stdin ? fstat(STDIN_FILENO, &info) : stat(path, &info)) != 0 || !S_ISREG(info.st_mode))
        return true;
    if (!(*shelf = add_shelf(corpus, copy_text(is_stdin ? "stdin" : path, err), err)))
        return false;
    (*shelf)->info = info;
    return !is_stdin || ((*shelf)->fd = dup(STDIN_FILENO)) >= 0 || FAIL_ERRNO(err, "stdin");
}

// Reads to the stream's end or, if `until_scene`, to the start of a numbered scene.
static bool index_records(Corpus *corpus, StreamReader *reader, const Shelf *shelf,
                          bool until_scene, Record *record, Error *err) {
    while (stream_read(reader, record, err)) {
        bool starts = record->type == RECORD_CLIP_START;
        if (record->type == RECORD_END || (starts && until_scene && record->clip.has_index))
            return true;
        if (starts && !add_clip(corpus, stream_path(reader), &record->clip, err))
            return false;
        if (record->type == RECORD_FRAMES && !add_frames(corpus, reader, shelf, record, err))
            return false;
        if (record->type == RECORD_CLIP_END)
            corpus->clips[corpus->names.count - 1].duration = record->duration;
    }
    return false;
}

bool corpus_add(Corpus *corpus, char *const *path, bool allow_endless, Error *err) {
    StreamReader *reader = stream_open(path, 1, KIND_LOGMEL, err);
    if (!reader)
        return false;
    Shelf *shelf = NULL;
    Record record;
    bool ok = (take_header(corpus, stream_header(reader), err) ||
               FAIL_IN(err, "%s", stream_path(reader))) &&
              shelve(corpus, *path, &shelf, err) &&
              index_records(corpus, reader, shelf, !shelf, &record, err);
    if (ok && record.type == RECORD_END)
        corpus->failed += record.failed;
    else if (ok && (corpus->endless || !allow_endless))
        ok = FAIL(err, "%s: only one source may be endless, and only for training",
                  stream_path(reader));
    else if (ok && (ok = (corpus->endless = endless_create(reader, &record, err))))
        return true;
    stream_close(reader);
    return ok;
}

void corpus_free(Corpus *corpus) {
    endless_free(corpus->endless);
    for (int i = 0; i < corpus->names.count; i++)
        clip_free(&corpus->clips[i]);
    free(corpus->clips);
    names_free(&corpus->names);
    names_free(&corpus->classes);
    for (Shelf *shelf = corpus->shelves, *next; shelf; shelf = next) {
        next = shelf->next;
        if (shelf->fd >= 0)
            close(shelf->fd);
        free(shelf->name);
        free(shelf);
    }
}
