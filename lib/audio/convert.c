#include "audio/convert.h"

#include <string.h>

#include "audio/extractor.h"
#include "audio/timestamp.h"
#include "base/memory.h"
#include "stream/reader.h"
#include "stream/source.h"

typedef struct {
    const Inputs *inputs;
    const ConvertSettings *settings;
    int fd;
    Extractor *extractor; // made for the first input, which may bring classes and unknown keys
    Record *end;          // that of the last audio stream
} Conversion;

static bool start_output(Conversion *self, const Header *source, Error *err) {
    const FrontEnd *front_end = &self->settings->front_end;
    Header header = {.kind = KIND_LOGMEL,
                     .width = front_end->bands,
                     .hop = front_end->hop,
                     .rate = front_end->rate,
                     .live = self->settings->decoding.live || (source && source->live),
                     .has_front_end = true,
                     .front_end = *front_end};
    if (source) {
        header.classes = source->classes;
        header.extras = source->extras;
    }
    return self->extractor ||
           (self->extractor = extractor_create(self->fd, &header, self->settings->threads, err));
}

static bool skip_input(Conversion *self, const Error *failure, Error *err) {
    return start_output(self, NULL, err) && extractor_report(self->extractor, failure, err);
}

static bool set_start_time(const ConvertSettings *settings, ClipStart *clip, Error *err) {
    if (settings->start == START_NONE)
        return true;
    clip->has_start_time = true;
    clip->start_time = settings->start == START_NOW ? timestamp_now() : settings->start_time;
    return settings->start != START_IN_NAME ||
           timestamp_in_name(clip->name, &clip->start_time, err);
}

static bool check_audio_header(const StreamReader *reader, Error *err) {
    const Header *header = stream_header(reader);
    return (header->width == 1 && header->hop == 1 && header->rate >= MIN_AUDIO_RATE &&
            header->rate <= MAX_AUDIO_RATE) ||
           FAIL(err, "%s: an audio stream needs width 1, hop 1 and a rate of %d to %d Hz",
                stream_path(reader), MIN_AUDIO_RATE, MAX_AUDIO_RATE);
}

static bool take_record(Conversion *self, const Record *record, int rate, Error *err) {
    switch (record->type) {
    case RECORD_CLIP_START:
        return extractor_begin(self->extractor, record, rate, err);
    case RECORD_FRAMES:
        return extractor_feed(self->extractor, record->values, record->frame_count, false, err);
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
        if (!take_record(self, &record, header->rate, err))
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

static bool convert_input(Conversion *self, int index, Error *err) {
    char *const *path = &self->inputs->paths.items[index];
    const char *shown = strcmp(*path, "-") == 0 ? "stdin" : *path;
    const DecodeSettings *decoding = &self->settings->decoding;
    Record start = {.type = RECORD_CLIP_START, .clip.name = *path + self->inputs->name_offset};
    Error failure;
    Bytes bytes;
    bool opened = bytes_open(&bytes, *path, &failure);
    if (opened && is_stream(&bytes) && decoding->raw == RAW_NONE) { // waits for the first byte
        StreamReader *reader = open_stream(path, &bytes, &failure);
        bool ok = reader ? convert_stream(self, reader, err) : skip_input(self, &failure, err);
        stream_close(reader);
        return ok;
    }
    Decoder *decoder = opened ? decoder_open(&bytes, decoding, &failure) : NULL;
    bool usable = decoder && set_start_time(self->settings, &start.clip, &failure);
    if (usable && start_output(self, NULL, err))
        return extractor_decode(self->extractor, &start, decoder, shown,
                                self->inputs->paths.count > 1, err);
    decoder_close(decoder);
    if (usable)
        return false;
    error_prefix(&failure, "%s", shown);
    return skip_input(self, &failure, err);
}

bool convert_to_logmel(const Inputs *inputs, const ConvertSettings *settings, int fd,
                       int64_t *failed, Error *err) {
    Conversion self = {.inputs = inputs, .settings = settings, .fd = fd};
    bool ok = true;
    for (int i = 0; ok && i < inputs->paths.count; i++)
        ok = convert_input(&self, i, err);
    Record end = self.end ? *self.end : (Record){.type = RECORD_END};
    end.failed += inputs->failed;
    ok = ok && start_output(&self, NULL, err) && extractor_finish(self.extractor, &end, err);
    *failed = end.failed;
    extractor_free(self.extractor);
    free(self.end);
    return ok;
}
