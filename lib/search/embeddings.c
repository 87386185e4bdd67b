#include "search/embeddings.h"

#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "stream/reader.h"

// Whether `next` is one more record of the run, whose distance its second record sets.
static bool extend_run(FrameRun *run, const FrameRun *next) {
    if (run->file != next->file || run->record_frames != next->record_frames)
        return false;
    int64_t records = (next->first - run->first) / run->record_frames;
    if (records == 1)
        run->distance = next->offset - run->offset;
    return next->offset == run->offset + records * run->distance;
}

static bool add_frames(Embeddings *self, StreamPlace place, const Record *record, Error *err) {
    FrameRun run = {.first = self->frames,
                    .offset = place.offset,
                    .record_frames = record->frame_count,
                    .file = place.path_index};
    if (!place.seekable) {
        size_t size = record_value_count(record, self->header.width) * sizeof(float);
        if (self->spool < 0)
            self->spool = spool_open(err);
        if (self->spool < 0 || !spool_write(self->spool, record->values, size, err))
            return false;
        run.file = -1;
        run.offset = self->spool_size;
        self->spool_size += (int64_t)size;
    }
    self->frames += record->frame_count;
    if (self->run_count && extend_run(&self->runs[self->run_count - 1], &run))
        return true;
    if (!RESERVE(self->runs, self->run_capacity, self->run_count + 1, err))
        return false;
    self->runs[self->run_count++] = run;
    return true;
}

static bool start_clip(Embeddings *self, const ClipStart *start, Error *err) {
    if (names_find(&self->names, start->name) >= 0)
        return FAIL(err, "two clips are named \"%s\"", start->name);
    int clip = names_add(&self->names, start->name, err);
    if (clip < 0 || !RESERVE(self->clips, self->clip_capacity, clip + 1, err))
        return false;
    self->clips[clip] = (EmbeddedClip){
        .first = self->frames, .start_time = start->has_start_time ? start->start_time : NAN};
    return true;
}

static bool index_records(Embeddings *self, StreamReader *reader, Error *err) {
    Record record;
    do {
        if (!stream_read(reader, &record, err))
            return false;
        if (record.type == RECORD_CLIP_START && !start_clip(self, &record.clip, err))
            return false;
        if (record.type == RECORD_FRAMES &&
            !add_frames(self, stream_values_place(reader), &record, err))
            return false;
        if (record.type == RECORD_CLIP_END) {
            EmbeddedClip *clip = &self->clips[self->names.count - 1];
            clip->frames = self->frames - clip->first;
            clip->duration = record.duration;
        }
    } while (record.type != RECORD_END);
    self->failed = record.failed;
    return true;
}

bool embeddings_open(Embeddings *self, char *const *paths, int path_count, Error *err) {
    static char *const STDIN_ONLY[] = {"-"};
    *self = (Embeddings){.paths = path_count ? paths : STDIN_ONLY, .spool = -1};
    StreamReader *reader = stream_open(paths, path_count, KIND_ANY, err);
    if (!reader)
        return false;
    bool ok = false;
    if (stream_header(reader)->kind != KIND_EMBEDDING) {
        error_set(err, "%s: not embeddings: make them with wav2mel | crnn-fwd --emit embedding",
                  stream_path(reader));
        goto done;
    }
    if (!header_copy(&self->header, stream_header(reader), err))
        goto done;
    stream_skip_values(reader);
    ok = index_records(self, reader, err);
done:
    stream_close(reader);
    return ok;
}

void embeddings_close(Embeddings *self) {
    if (self->paths && self->spool >= 0)
        close(self->spool);
    header_free(&self->header);
    names_free(&self->names);
    free(self->clips);
    free(self->runs);
    *self = (Embeddings){0};
}

// The last of `count` structs, `size` bytes each, whose leading int64_t is at most `frame`.
static size_t last_up_to(const void *items, size_t count, size_t size, int64_t frame) {
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (*(const int64_t *)((const char *)items + middle * size) <= frame)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int embeddings_clip_at(const Embeddings *self, int64_t frame) {
    return (int)last_up_to(self->clips, self->names.count, sizeof *self->clips, frame);
}

static bool read_bytes(FrameReader *reader, int file, int64_t offset, size_t size, void *out,
                       Error *err) {
    const Embeddings *embeddings = reader->embeddings;
    const char *path = file < 0 ? "temporary file" : embeddings->paths[file];
    if (file >= 0 && !(reader->is_open && reader->file == file)) {
        frame_reader_close(reader);
        reader->fd = input_open(path, err);
        if (reader->fd < 0)
            return FAIL_IN(err, "%s", path);
        reader->file = file;
        reader->is_open = true;
    }
    ssize_t got = pread(file < 0 ? embeddings->spool : reader->fd, out, size, offset);
    if (got < 0)
        return FAIL_ERRNO(err, path);
    return (size_t)got == size || FAIL(err, "%s: cut short while it was being read", path);
}

bool frame_reader_read(FrameReader *reader, int64_t first, int count, float *out, Error *err) {
    const Embeddings *self = reader->embeddings;
    const int64_t frame_size = self->header.width * (int64_t)sizeof(float);
    while (count) {
        const FrameRun *run =
            &self->runs[last_up_to(self->runs, self->run_count, sizeof *run, first)];
        int64_t record = (first - run->first) / run->record_frames;
        int64_t skipped = (first - run->first) % run->record_frames;
        int taken = (int)MIN(count, run->record_frames - skipped);
        int64_t offset = run->offset + record * run->distance + skipped * frame_size;
        if (!read_bytes(reader, run->file, offset, taken * frame_size, out, err))
            return false;
        first += taken;
        count -= taken;
        out += (size_t)taken * self->header.width;
    }
    return true;
}

void frame_reader_close(FrameReader *reader) {
    if (reader->is_open)
        close(reader->fd);
    reader->is_open = false;
}
