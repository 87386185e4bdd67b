#include "stream/reader.h"

#include "base/memory.h"
#include "base/parse.h"
#include "stream/codec.h"
#include "stream/pipe.h"
#include "stream/source.h"

// An endless source numbers its clips. Their names are remembered only up to this count.
enum { MAX_INDEXED_NAMES = 1 << 16 };

struct StreamReader {
    char *const *paths;
    int path_count, path_at;
    Source source;
    RecordStore store;
    Header header;
    Names names;
    char *clip; // the open clip's name, or NULL
    int64_t frames, failed, damaged_clips;
    bool in_stream; // between a header and its end record
    bool defers_interrupt, interrupted, skips_values;
};

const Header *stream_header(const StreamReader *reader) {
    return &reader->header;
}

const char *stream_path(const StreamReader *reader) {
    const char *path = reader->paths[reader->path_at];
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

StreamPlace stream_values_place(const StreamReader *reader) {
    const Value *data = map_find(&reader->store.document.root, "data");
    return (StreamPlace){
        .path_index = reader->path_at,
        .offset = reader->source.position + (data->via.bin.ptr - reader->source.bytes),
        .seekable = reader->source.is_file,
    };
}

void stream_skip_values(StreamReader *reader) {
    reader->skips_values = true;
}

static void set_patience(StreamReader *reader, bool live) {
    reader->source.patient = live && !reader->source.is_file;
    if (reader->source.patient) {
        interrupt_defer();
        reader->defers_interrupt = true;
    }
}

void stream_make_live(StreamReader *reader) {
    reader->header.live = true;
    reader->header.live_implied = false;
    set_patience(reader, true);
}

static bool take_header(StreamReader *reader, Header *header, Error *err) {
    const Value *map = &reader->store.document.root;
    if (!is_header(map))
        return FAIL(err, "not a sedpipe stream: it has no header");
    if (!header_unpack(map, header, err))
        return FAIL_IN(err, "header");
    reader->in_stream = true;
    set_patience(reader, header->live);
    return true;
}

static bool take_later_header(StreamReader *reader, Error *err) {
    Header header = {0};
    bool ok =
        take_header(reader, &header, err) && (header_match(&header, &reader->header, err) ||
                                              FAIL_IN(err, "does not match the stream before it"));
    header_free(&header);
    return ok;
}

static bool fail_cut(const StreamReader *reader, Error *err) {
    if (reader->clip)
        return FAIL(err, "the stream is cut short in clip \"%s\"", reader->clip);
    return FAIL(err, "the stream is cut short: it has no end record");
}

static bool start(StreamReader *reader, int kind, Error *err) {
    SourceResult result = source_next(&reader->source, &reader->store.document, err);
    if (result != SOURCE_VALUE)
        return result != SOURCE_FAILED && FAIL(err, "the stream is cut short in its header");
    if (!take_header(reader, &reader->header, err))
        return false;
    int got = reader->header.kind;
    if (kind == KIND_ANY || got == kind)
        return true;
    const char *hint = got == KIND_AUDIO ? ": pass it through wav2mel first"
                       : got == KIND_LOGMEL && kind != KIND_AUDIO
                           ? ": pass it through crnn-fwd first"
                           : "";
    return FAIL(err, "the stream's kind is %s, not %s%s", choice_name(KIND_CHOICES, got).text,
                choice_name(KIND_CHOICES, kind).text, hint);
}

static StreamReader *open_from(char *const *paths, int path_count, Source *begun, int kind,
                               Error *err) {
    StreamReader *reader = allocate(1, sizeof *reader, err);
    if (!reader) {
        if (begun)
            source_close(begun);
        return NULL;
    }
    reader->paths = paths;
    reader->path_count = path_count;
    record_store_init(&reader->store);
    if (begun)
        reader->source = *begun;
    if ((begun || source_open(&reader->source, paths[0], err)) && start(reader, kind, err))
        return reader;
    error_prefix(err, "%s", stream_path(reader));
    stream_close(reader);
    return NULL;
}

StreamReader *stream_open(char *const *paths, int path_count, int kind, Error *err) {
    static char *const STDIN_ONLY[] = {"-"};
    return open_from(path_count ? paths : STDIN_ONLY, MAX(path_count, 1), NULL, kind, err);
}

StreamReader *stream_adopt(char *const *path, int fd, char *bytes, size_t size, int kind,
                           Error *err) {
    Source begun = {.fd = fd, .bytes = bytes, .capacity = size, .end = size};
    return open_from(path, 1, &begun, kind, err);
}

void stream_close(StreamReader *reader) {
    if (!reader)
        return;
    if (reader->defers_interrupt && !interrupt_pending())
        interrupt_restore();
    source_close(&reader->source);
    record_store_free(&reader->store);
    header_free(&reader->header);
    names_free(&reader->names);
    free(reader->clip);
    free(reader);
}

static bool start_clip(StreamReader *reader, const ClipStart *clip, Error *err) {
    if (names_find(&reader->names, clip->name) >= 0)
        return FAIL(err, "two clips are named \"%s\"", clip->name);
    if ((!clip->has_index || reader->names.count < MAX_INDEXED_NAMES) &&
        names_add(&reader->names, clip->name, err) < 0)
        return false;
    reader->frames = 0;
    reader->clip = copy_text(clip->name, err);
    return reader->clip;
}

// Checks that the record may come now, and notes what it changes.
static bool follow(StreamReader *reader, Record *record, Error *err) {
    if (record->type == RECORD_OTHER)
        return true;
    bool between_clips = record->type == RECORD_CLIP_START || record->type == RECORD_END;
    if (between_clips && reader->clip)
        return FAIL(err, "clip \"%s\" has no clip_end record", reader->clip);
    if (!between_clips && !reader->clip)
        return FAIL(err, "records out of order: no clip has started");
    if (record->type == RECORD_CLIP_START)
        return start_clip(reader, &record->clip, err);
    reader->frames += record->frame_count;
    if (record->type == RECORD_CLIP_END) {
        if (record->duration < 0)
            record->duration = frame_time(&reader->header, reader->frames);
        reader->damaged_clips += !record->whole;
        free(reader->clip);
        reader->clip = NULL;
    } else if (record->type == RECORD_END) {
        reader->failed += MAX(record->failed, reader->damaged_clips);
        reader->damaged_clips = 0;
        reader->in_stream = false;
    }
    return true;
}

// After Ctrl-C, stands in for the end that the stage before did not send.
static bool end_interrupted(StreamReader *reader, Record *record, Error *err) {
    reader->interrupted = true;
    *record =
        (Record){.type = reader->clip ? RECORD_CLIP_END : RECORD_END, .duration = -1, .failed = 1};
    bool ok = follow(reader, record, err);
    record->failed = reader->failed;
    return ok;
}

static bool take_record(StreamReader *reader, Record *record, Error *err) {
    if (is_header(&reader->store.document.root))
        return fail_cut(reader, err);
    if (!record_unpack(&reader->store, reader->header.width, record, err))
        return reader->clip && FAIL_IN(err, "clip \"%s\"", reader->clip);
    return follow(reader, record, err);
}

static bool next_record(StreamReader *reader, Record *record, Error *err) {
    Extras end_extras = {0};
    while (!reader->interrupted) {
        reader->source.skips_bins = reader->skips_values;
        reader->store.skips_values = reader->skips_values && reader->source.is_file;
        SourceResult result = source_next(&reader->source, &reader->store.document, err);
        if (result == SOURCE_FAILED)
            return false;
        if (result == SOURCE_VALUE && reader->in_stream) {
            if (!take_record(reader, record, err))
                return false;
            if (record->type == RECORD_END)
                end_extras = record->extras;
            else if (record->type != RECORD_FRAMES || record->frame_count)
                return true;
        } else if (result == SOURCE_VALUE) {
            if (!take_later_header(reader, err))
                return false;
        } else if (reader->in_stream || result == SOURCE_CUT) {
            if (!reader->source.patient || !interrupt_pending())
                return fail_cut(reader, err);
            break;
        } else if (reader->path_at + 1 < reader->path_count) {
            source_close(&reader->source);
            if (!source_open(&reader->source, reader->paths[++reader->path_at], err))
                return false;
        } else {
            *record = (Record){.type = RECORD_END, .failed = reader->failed, .extras = end_extras};
            return true;
        }
    }
    return end_interrupted(reader, record, err);
}

bool stream_read(StreamReader *reader, Record *record, Error *err) {
    return next_record(reader, record, err) || FAIL_IN(err, "%s", stream_path(reader));
}

bool stream_complete(int64_t failed, Error *err) {
    return failed == 0 || FAIL(err, "%lld input%s failed in an earlier stage", (long long)failed,
                               failed == 1 ? "" : "s");
}
