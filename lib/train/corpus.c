#include "train/corpus.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"
#include "labels/match.h"

// Takes over `name`, which may be NULL after a failure.
static FeatureFile *add_file(Corpus *corpus, char *name, Error *err) {
    FeatureFile *file = name ? allocate(1, sizeof *file, err) : NULL;
    if (!file) {
        free(name);
        return NULL;
    }
    *file = (FeatureFile){.name = name, .fd = -1, .next = corpus->files};
    return corpus->files = file;
}

static bool spool_values(Corpus *corpus, const float *values, size_t count, int64_t *offset,
                         Error *err) {
    if (!corpus->spool) {
        corpus->spool = add_file(corpus, copy_text("a temporary file", err), err);
        if (!corpus->spool || (corpus->spool->fd = spool_open(err)) < 0)
            return false;
    }
    *offset = lseek(corpus->spool->fd, 0, SEEK_CUR);
    return spool_write(corpus->spool->fd, values, count * sizeof(float), err);
}

// `file` is NULL for a pipe.
static bool add_frames(Corpus *corpus, const StreamReader *reader, const FeatureFile *file,
                       const Record *record, Error *err) {
    Clip *clip = &corpus->clips[corpus->names.count - 1];
    int bands = corpus->front_end.bands;
    Block block = {clip->frames, stream_values_place(reader).offset};
    if (!file && !spool_values(corpus, record->values, record_value_count(record, bands),
                               &block.offset, err))
        return false;
    clip->file = file ? file : corpus->spool;
    clip_add_frames(clip, record->values, record->frame_count, bands);
    if (!file && clip->block_count > 0) // a spooled clip is in one piece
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
        !audio_paths_set(&corpus->audio, index, start->source_path, err) ||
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

// Leaves *file NULL unless `path` is a plain file.
static bool keep_in_place(Corpus *corpus, const char *path, FeatureFile **file, Error *err) {
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat info;
    if ((is_stdin ? fstat(STDIN_FILENO, &info) : stat(path, &info)) != 0 || !S_ISREG(info.st_mode))
        return true;
    if (!(*file = add_file(corpus, copy_text(is_stdin ? "stdin" : path, err), err)))
        return false;
    (*file)->info = info;
    return !is_stdin || ((*file)->fd = dup(STDIN_FILENO)) >= 0 || FAIL_ERRNO(err, "stdin");
}

// Reads to the stream's end or, if `until_scene`, to the start of a numbered scene.
static bool index_records(Corpus *corpus, StreamReader *reader, const FeatureFile *file,
                          bool until_scene, Record *record, Error *err) {
    while (stream_read(reader, record, err)) {
        bool starts = record->type == RECORD_CLIP_START;
        if (record->type == RECORD_END || (starts && until_scene && record->clip.has_index))
            return true;
        if (starts && !add_clip(corpus, stream_path(reader), &record->clip, err))
            return false;
        if (record->type == RECORD_FRAMES && !add_frames(corpus, reader, file, record, err))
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
    FeatureFile *file = NULL;
    Record record;
    bool ok = (take_header(corpus, stream_header(reader), err) ||
               FAIL_IN(err, "%s", stream_path(reader))) &&
              keep_in_place(corpus, *path, &file, err) &&
              index_records(corpus, reader, file, !file, &record, err);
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
    audio_paths_free(&corpus->audio);
    names_free(&corpus->classes);
    for (FeatureFile *file = corpus->files, *next; file; file = next) {
        next = file->next;
        if (file->fd >= 0)
            close(file->fd);
        free(file->name);
        free(file);
    }
}
