#include "audio/convert.h"

#include <string.h>
#include <unistd.h>

#include "audio/container.h"
#include "audio/extractor.h"
#include "audio/pipe_input.h"
#include "audio/timestamp.h"
#include "base/memory.h"
#include "stream/reader.h"
#include "stream/source.h"

enum { MAX_FFMPEGS = 16 };

typedef struct {
    const Inputs *inputs;
    const ConvertSettings *settings;
    int fd;
    Extractor *extractor; // made for the first input, which may bring classes and unknown keys
    Record *end;          // that of the last audio stream
    int skipped;          // empty files
    char *working_folder; // NULL if it is unknown
    Ffmpeg ffmpegs[MAX_FFMPEGS]; // started ahead of time: input i's is at i % MAX_FFMPEGS
    int next_ahead;              // the first input that has not been looked at for that
} Conversion;

static bool start_output(Conversion *self, const Header *source, Error *err) {
    const FrontEnd *front_end = &self->settings->front_end;
    Header header = {.kind = KIND_LOGMEL,
                     .width = front_end->bands,
                     .hop = front_end->hop,
                     .rate = front_end->rate,
                     .live = self->settings->decoding.live || (source && source->live),
                     .live_implied = self->settings->live_implied,
                     .has_front_end = true,
                     .front_end = *front_end};
    if (source) {
        header.classes = source->classes;
        header.extras = source->extras;
    }
    if (self->extractor)
        return true;
    if ((self->extractor = extractor_create(self->fd, &header, self->settings->threads, err)))
        extractor_align_groups(self->extractor, self->settings->first_frames);
    return self->extractor;
}

static bool skip_input(Conversion *self, const Error *failure, Error *err) {
    return start_output(self, NULL, err) && extractor_report(self->extractor, failure, err);
}

static bool set_start_time(const ConvertSettings *settings, Bytes *bytes, ClipStart *clip,
                           Error *err) {
    clip->has_start_time = settings->start != START_NONE;
    clip->start_time = settings->start == START_NOW ? timestamp_now() : settings->start_time;
    if (settings->start == START_IN_NAME)
        return timestamp_in_name(clip->name, &clip->start_time, err);
    if (settings->start == START_IN_FILE) // the time may come after the samples
        return bytes_spool(bytes, err) && timestamp_in_file(bytes, &clip->start_time, err);
    return true;
}

// Links are not resolved, so that the result still ends with the clip's name.
static char *absolute_path(const Conversion *self, const char *path, Error *err) {
    if (path[0] == '/' || !self->working_folder)
        return copy_text(path, err);
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    bool is_root = strcmp(self->working_folder, "/") == 0;
    return format_text(err, "%s/%s", is_root ? "" : self->working_folder, path);
}

static bool check_audio_header(const StreamReader *reader, Error *err) {
    const Header *header = stream_header(reader);
    return (header->width == 1 && header->hop == 1 && header->rate >= MIN_AUDIO_RATE &&
            header->rate <= MAX_AUDIO_RATE) ||
           FAIL(err, "%s: an audio stream needs width 1, hop 1 and a rate of %d to %d Hz",
                stream_path(reader), MIN_AUDIO_RATE, MAX_AUDIO_RATE);
}

static bool take_record(Conversion *self, const Record *record, const Header *header, Error *err) {
    switch (record->type) {
    case RECORD_CLIP_START:
        return extractor_begin(self->extractor, record, header->rate, err);
    case RECORD_FRAMES:
        if (!extractor_feed(self->extractor, record->values, record->frame_count, err))
            return false;
        return !(header->live || self->settings->decoding.live) ||
               extractor_flush(self->extractor, false, err);
    case RECORD_CLIP_END:
        return extractor_end(self->extractor, record, err);
    case RECORD_OTHER:
        return extractor_pass(self->extractor, record, err);
    default:
        return true;
    }
}

static bool take_stream_end(Conversion *self, const StreamReader *reader, const Record *end,
                            Error *err) {
    int64_t earlier = self->end ? self->end->failed : 0;
    free(self->end);
    if (!(self->end = record_clone(end, 0, err)))
        return false;
    self->end->failed += earlier;
    Error failure;
    if (stream_complete(end->failed, &failure))
        return true;
    self->end->failed--; // the report counts as one
    error_prefix(&failure, "%s", stream_path(reader));
    return extractor_report(self->extractor, &failure, err);
}

static bool convert_stream(Conversion *self, StreamReader *reader, Error *err) {
    const Header *header = stream_header(reader);
    Error failure;
    bool in_clip = false;
    if (!check_audio_header(reader, &failure))
        return skip_input(self, &failure, err);
    if (!start_output(self, header, err))
        return false;
    for (Record record; stream_read(reader, &record, &failure);) {
        if (record.type == RECORD_END)
            return take_stream_end(self, reader, &record, err);
        if (!take_record(self, &record, header, err))
            return false;
        in_clip = record.type == RECORD_CLIP_START || (in_clip && record.type != RECORD_CLIP_END);
    }
    Record cut = {.type = RECORD_CLIP_END, .duration = -1};
    return (!in_clip || extractor_end(self->extractor, &cut, err)) &&
           skip_input(self, &failure, err);
}

static bool is_stream(Bytes *bytes) {
    const uint8_t *first = bytes_at(bytes, 0, 1);
    return first && starts_a_map(*first);
}

// Takes `bytes` over.
static StreamReader *open_stream(char *const *path, Bytes *bytes, Error *err) {
    if (bytes->size < 0)
        return stream_adopt(path, bytes->fd, (char *)bytes->window, bytes->count, KIND_AUDIO, err);
    bytes_close(bytes);
    return stream_open(path, 1, KIND_AUDIO, err);
}

static const char *shown_path(const char *path) {
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

static bool skip_recording(Conversion *self, const char *path, Error *failure, Error *err) {
    error_prefix(failure, "%s", shown_path(path));
    return skip_input(self, failure, err);
}

static bool skip_empty_file(Conversion *self, const char *path, Error *err) {
    Error note;
    error_set(&note, "%s: skipped: it holds no samples", shown_path(path));
    self->skipped++;
    return start_output(self, NULL, err) && extractor_note(self->extractor, &note, err);
}

// Once a file needs ffmpeg, the next ones are likely to, and theirs start on the other cores.
static void start_ffmpegs_after(Conversion *self, int index, Bytes *bytes) {
    const Names *paths = &self->inputs->paths;
    if (self->settings->decoding.raw != RAW_NONE || !bytes->path || !foreign_format(bytes, 0))
        return;
    int end = MIN(index + MIN(self->settings->threads, MAX_FFMPEGS), paths->count);
    for (int i = MAX(self->next_ahead, index + 1); i < end; i++)
        decoder_start_ffmpeg(paths->items[i], &self->ffmpegs[i % MAX_FFMPEGS]);
    self->next_ahead = end;
}

// Takes `bytes` over.
static bool convert_recording(Conversion *self, int index, Bytes *bytes, Error *err) {
    const char *path = self->inputs->paths.items[index];
    const DecodeSettings *decoding = &self->settings->decoding;
    Record start = {.type = RECORD_CLIP_START,
                    .clip = {.name = inputs_clip_name(self->inputs, index),
                             .source_channel = decoding->channel}};
    bool is_file = bytes->path != NULL;
    Error failure;
    if (!set_start_time(self->settings, bytes, &start.clip, &failure)) {
        bytes_close(bytes);
        return skip_recording(self, path, &failure, err);
    }
    start_ffmpegs_after(self, index, bytes);
    Decoder *decoder =
        decoder_open_started(bytes, &self->ffmpegs[index % MAX_FFMPEGS], decoding, &failure);
    if (!decoder)
        return skip_recording(self, path, &failure, err);
    char *source_path = is_file ? absolute_path(self, path, err) : NULL;
    start.clip.source_path = source_path;
    start.clip.source_rate = decoder_rate(decoder);
    bool ok = (source_path || !is_file) && start_output(self, NULL, err);
    if (ok && !decoding->may_be_paced) {
        ok = extractor_decode(self->extractor, &start, decoder, shown_path(path),
                              self->inputs->paths.count > 1, err);
    } else {
        MonitorSettings monitoring = {self->settings->dead_after,
                                      self->settings->start == START_NOW};
        ok =
            ok && extract_from_pipe(self->extractor, &start, decoder, shown_path(path), &monitoring,
                                    decoding->live && !self->settings->live_implied, err);
        decoder_close(decoder);
    }
    free(source_path);
    return ok;
}

static bool convert_input(Conversion *self, int index, Error *err) {
    char *const *path = &self->inputs->paths.items[index];
    bool has_header = self->settings->decoding.raw == RAW_NONE;
    Error failure;
    Bytes bytes;
    if (!bytes_open(&bytes, *path, &failure))
        return skip_recording(self, *path, &failure, err);
    if (is_stream(&bytes) && has_header) { // waits for the first byte
        StreamReader *reader = open_stream(path, &bytes, &failure);
        bool ok = reader ? convert_stream(self, reader, err) : skip_input(self, &failure, err);
        stream_close(reader);
        return ok;
    }
    if (self->settings->skip_empty && container_is_empty(&bytes)) {
        bytes_close(&bytes);
        return skip_empty_file(self, *path, err);
    }
    return convert_recording(self, index, &bytes, err);
}

bool convert_to_logmel(const Inputs *inputs, const ConvertSettings *settings, int fd,
                       int64_t *failed, Error *err) {
    Conversion self = {.inputs = inputs, .settings = settings, .fd = fd};
    self.working_folder = getcwd(NULL, 0);
    bool ok = true;
    for (int i = 0; ok && i < inputs->paths.count; i++) {
        ok = convert_input(&self, i, err);
        ffmpeg_stop(&self.ffmpegs[i % MAX_FFMPEGS]); // if the input was skipped
    }
    for (int i = 0; i < MAX_FFMPEGS; i++)
        ffmpeg_stop(&self.ffmpegs[i]);
    Record end = self.end ? *self.end : (Record){.type = RECORD_END};
    end.failed += inputs->failed;
    ok = ok && start_output(&self, NULL, err) && extractor_finish(self.extractor, &end, err);
    if (ok && self.skipped)
        report("%d empty file%s skipped", self.skipped, self.skipped == 1 ? "" : "s");
    *failed = end.failed;
    free(self.working_folder);
    extractor_free(self.extractor);
    free(self.end);
    return ok;
}
