#include "audio/section.h"

#include <string.h>

#include "base/memory.h"

static sf_count_t section_length(void *context) {
    const Section *self = context;
    return self->end - self->origin;
}

static sf_count_t section_tell(void *context) {
    const Section *self = context;
    return self->position - self->origin;
}

// Refusing to find an unknown end also keeps the MP3 decoder from guessing a length.
static sf_count_t section_seek(sf_count_t offset, int whence, void *context) {
    Section *self = context;
    int64_t base = whence == SEEK_SET   ? self->origin
                   : whence == SEEK_CUR ? self->position
                                        : self->end;
    if (base == UNKNOWN_END || offset > UNKNOWN_END - base || offset < self->origin - base)
        return -1;
    self->position = base + offset;
    return section_tell(self);
}

static void learn_sequel(Section *self) {
    if (!self->sequel_known)
        self->sequel = wave_sequel(&self->bytes, &self->wave);
    self->sequel_known = true;
}

static sf_count_t section_read(void *to, sf_count_t count, void *context) {
    Section *self = context;
    if (self->frame_size && self->container == CONTAINER_WAVE &&
        self->position + count > self->wave.end) {
        learn_sequel(self);
        if (self->sequel != FOLLOWED_BY_SAMPLES)
            self->end = self->wave.end;
    }
    size_t got = 0;
    count = MIN(count, self->end - self->position);
    const void *view = count > 0 ? bytes_view(&self->bytes, self->position, count, &got) : NULL;
    if (view)
        memcpy(to, view, got);
    self->position += (int64_t)got;
    if (self->file)
        bytes_release(&self->bytes,
                      self->position - (self->container == CONTAINER_FLAC ? FLAC_TAIL : 0));
    return (sf_count_t)got;
}

static bool open_range(Section *self, int64_t end, SF_INFO info, Error *err) {
    static SF_VIRTUAL_IO calls = {section_length, section_seek, section_read, NULL, section_tell};
    if (self->file)
        sf_close(self->file);
    self->file = NULL;
    self->position = self->origin;
    self->end = end;
    self->info = info;
    if ((self->file = sf_open_virtual(&calls, SFM_READ, &self->info, self)))
        return true;
    if (self->container == CONTAINER_OTHER && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
        return FAIL(err, "not audio in a known format; " WAY_OUT);
    return FAIL(err, "cannot be decoded (%s); " WAY_OUT, sf_strerror(NULL));
}

// 0 for a coding whose samples do not stand alone.
static int sample_size(int format) {
    static const int sizes[] = {
        [SF_FORMAT_PCM_U8] = 1, [SF_FORMAT_PCM_16] = 2, [SF_FORMAT_PCM_24] = 3,
        [SF_FORMAT_PCM_32] = 4, [SF_FORMAT_FLOAT] = 4,  [SF_FORMAT_DOUBLE] = 8,
        [SF_FORMAT_ULAW] = 1,   [SF_FORMAT_ALAW] = 1};
    size_t coding = (size_t)(format & SF_FORMAT_SUBMASK);
    return coding < COUNT_OF(sizes) ? sizes[coding] : 0;
}

static bool open_raw(Section *self, SF_INFO info, bool big_endian, Error *err) {
    info.format = SF_FORMAT_RAW | (info.format & SF_FORMAT_SUBMASK) |
                  (big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    self->frame_size = sample_size(info.format) * info.channels;
    return open_range(self, UNKNOWN_END, info, err);
}

// For formats that libsndfile reads rightly only if it can seek.
static bool open_as_file(Section *self, const DecodeSettings *settings, Error *err) {
    if (self->bytes.size < 0 && settings->live)
        return FAIL(err, "only WAV, FLAC, MP3 and raw samples are read live; " WAY_OUT);
    if (!bytes_spool(&self->bytes, err))
        return false;
    int64_t end = self->bytes.size;
    if (self->container == CONTAINER_OGG)
        self->ogg_ending = ogg_find_end(&self->bytes, self->origin, &end);
    return open_range(self, end, (SF_INFO){0}, err);
}

// libsndfile reads the header alone, then the samples as raw ones, so that no size in it binds.
static bool open_wave(Section *self, const DecodeSettings *settings, Error *err) {
    if (!wave_find_data(&self->bytes, self->origin, &self->wave, err))
        return false;
    if (!open_range(self, self->wave.start, (SF_INFO){0}, err) || !sample_size(self->info.format))
        return open_as_file(self, settings, err);
    self->origin = self->wave.start;
    return open_raw(self, self->info, self->wave.big_endian, err);
}

// So that an endless pipe of something else is refused at once, and not kept in a file.
static bool starts_like_audio(Section *self, Error *err) {
    size_t got;
    bytes_view(&self->bytes, self->origin, 4096, &got);
    return open_range(self, self->origin + (int64_t)got, (SF_INFO){0}, err) ||
           sf_error(NULL) != SF_ERR_UNRECOGNISED_FORMAT;
}

bool section_open(Section *self, const DecodeSettings *settings, Error *err) {
    static const int raw_codings[] = {[RAW_S16] = SF_FORMAT_PCM_16,
                                      [RAW_F32] = SF_FORMAT_FLOAT,
                                      [RAW_S24] = SF_FORMAT_PCM_24,
                                      [RAW_S32] = SF_FORMAT_PCM_32};
    self->container = CONTAINER_OTHER;
    if (settings->raw != RAW_NONE) {
        SF_INFO info = {.samplerate = settings->raw_rate,
                        .channels = settings->raw_channels,
                        .format = raw_codings[settings->raw]};
        return open_raw(self, info, false, err);
    }
    if (!container_identify(&self->bytes, &self->origin, &self->container, err))
        return false;
    if (self->container == CONTAINER_WAVE)
        return open_wave(self, settings, err);
    if (self->container == CONTAINER_MPEG || self->container == CONTAINER_FLAC)
        return open_range(self, UNKNOWN_END, (SF_INFO){0}, err);
    if (self->container == CONTAINER_OTHER && self->bytes.size < 0 && !starts_like_audio(self, err))
        return false;
    return open_as_file(self, settings, err);
}

int64_t section_promise(const Section *self) {
    if (self->frame_size)
        return self->container == CONTAINER_WAVE && !self->wave.placeholder
                   ? (self->wave.end - self->wave.start) / self->frame_size
                   : -1;
    if (self->container == CONTAINER_WAVE) // coded: the count may be a guess, and the size tells
        return -1;
    return self->info.frames < SF_COUNT_MAX ? self->info.frames : -1;
}

static bool check_wave_end(Section *self, Error *err) {
    if (!self->frame_size && !self->wave.placeholder && self->wave.end > self->bytes.size)
        return FAIL(err, "is cut short");
    learn_sequel(self);
    if (self->sequel == FOLLOWED_BY_WAVE)
        return FAIL(err, "a second WAV file follows the first; give them one by one");
    bool stopped_early = self->position + DECODER_SLACK < MIN(self->wave.end, self->bytes.size);
    return self->frame_size || (self->sequel == FOLLOWED_BY_NOTHING && !stopped_early) ||
           FAIL(err, "holds more audio than its header says; " WAY_OUT);
}

// Only libsndfile's log tells when it bent a size in the header to fit the file.
static bool check_logged_sizes(const Section *self, Error *err) {
    static const char *const fields[] = {"FORM :", "riff :", "data :", "Data Size   :"};
    char log[4096];
    sf_command(self->file, SFC_GET_LOG_INFO, log, sizeof log);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        char *at = strstr(log, fields[i]);
        uint64_t stated = at ? strtoull(at + strlen(fields[i]), &at, 10) : 0;
        if (!at || strncmp(at, " (should be ", 12) != 0 || is_placeholder_size(stated))
            continue;
        uint64_t actual = strtoull(at + 12, NULL, 10);
        if (stated > actual + 1)
            return FAIL(err, "is cut short");
        if (actual > stated + 1024)
            return FAIL(err, "holds more than its header says; " WAY_OUT);
    }
    return true;
}

static bool check_other_end(Section *self, int64_t frames, Error *err) {
    if (!frames && has_unread_audio(&self->bytes, self->origin))
        return FAIL(err, "its header gives no length; " WAY_OUT);
    if (frames < sphere_frames(&self->bytes, self->origin))
        return FAIL(err, "is cut short");
    return check_logged_sizes(self, err);
}

bool section_check_end(Section *self, int64_t frames, Error *err) {
    int64_t promised = section_promise(self);
    if (frames < promised)
        return FAIL(err, "is cut short or damaged: its header promises %.3f s",
                    (double)promised / self->info.samplerate);
    // With no length to compare, libFLAC drops a partial last frame in silence.
    if (self->container == CONTAINER_FLAC && promised < 0 && frames &&
        !flac_ends_whole(&self->bytes, self->origin, self->position))
        return FAIL(err, "is cut short");
    switch (self->container) {
    case CONTAINER_WAVE:
        return check_wave_end(self, err);
    case CONTAINER_OGG:
        return self->ogg_ending == OGG_LAST || self->ogg_ending == OGG_CHAINED ||
               FAIL(err, self->ogg_ending == OGG_CUT ? "is cut short" : "is damaged; " WAY_OUT);
    case CONTAINER_FLAC:
    case CONTAINER_MPEG:
        return !has_unread_audio(&self->bytes, self->position) ||
               FAIL(err, "is damaged, or holds more than its header says; " WAY_OUT);
    default:
        if (self->frame_size)
            return self->position % self->frame_size == 0 || FAIL(err, "is cut within a sample");
        return check_other_end(self, frames, err);
    }
}
