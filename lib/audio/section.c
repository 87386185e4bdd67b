#include "audio/section.h"

#include <string.h>

#include "base/interrupt.h"
#include "base/memory.h"
#include "kernel/signal.h"

enum { MPEG_GRANULE = 576, MAX_SKIPPED_HOURS = 48 };

static sf_count_t virtual_length(void *context) {
    const Section *self = context;
    // If its first 12 bytes could only be MP3's, or nothing's, libsndfile looks for the resource
    // fork of a file that has a length. With no name to go by, it takes the working folder's
    // ".AppleDouble/" or "._" for one.
    if (self->hides_length && self->position == self->origin)
        return 0;
    return self->end - self->origin;
}

static sf_count_t virtual_tell(void *context) {
    const Section *self = context;
    return self->position - self->origin;
}

// Refusing to find an unknown end also keeps the MP3 decoder from guessing a length.
static sf_count_t virtual_seek(sf_count_t offset, int whence, void *context) {
    Section *self = context;
    int64_t base = whence == SEEK_SET   ? self->origin
                   : whence == SEEK_CUR ? self->position
                                        : self->end;
    if (base == UNKNOWN_END || offset > UNKNOWN_END - base || offset < self->origin - base)
        return -1;
    self->position = base + offset;
    return virtual_tell(self);
}

WaveSequel section_sequel(Section *self) {
    if (!self->sequel_known)
        self->sequel = wave_sequel(&self->bytes, &self->wave);
    self->sequel_known = true;
    return self->sequel;
}

static sf_count_t virtual_read(void *to, sf_count_t count, void *context) {
    Section *self = context;
    if (self->frame_size && self->container == CONTAINER_WAVE &&
        self->position + count > self->wave.end) {
        if (section_sequel(self) != FOLLOWED_BY_SAMPLES)
            self->end = self->wave.end;
    }
    size_t got = 0;
    count = MIN(count, self->end - self->position);
    const void *view = count > 0 ? bytes_view(&self->bytes, self->position, count, &got) : NULL;
    if (view)
        memcpy(to, view, got);
    ogg_flag_last_page(&self->ogg, to, self->position, (int64_t)got);
    self->position += (int64_t)got;
    if (self->file && !self->keeps_bytes)
        bytes_release(&self->bytes,
                      self->position - (self->container == CONTAINER_FLAC ? FLAC_TAIL : 0));
    return (sf_count_t)got;
}

// Whether the last failure to open was that libsndfile knows no such format.
static bool is_unrecognised(void) {
    return sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT;
}

static bool open_range(Section *self, int64_t end, SF_INFO info, Error *err) {
    static SF_VIRTUAL_IO calls = {virtual_length, virtual_seek, virtual_read, NULL, virtual_tell};
    if (self->file)
        sf_close(self->file);
    self->file = NULL;
    self->position = self->origin;
    self->end = end;
    self->info = info;
    self->frames = 0;
    if ((self->file = sf_open_virtual(&calls, SFM_READ, &self->info, self)))
        return true;
    if (self->container == CONTAINER_OTHER && is_unrecognised())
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

static bool make_file(Section *self, const DecodeSettings *settings, Error *err) {
    if (self->bytes.size < 0 && settings->live)
        return FAIL(err, "only WAV, FLAC, MP3 and raw samples are read live; " WAY_OUT);
    return bytes_spool(&self->bytes, err);
}

// libsndfile decodes Opus at the rate that went into the encoder, and takes "unknown" for 8 kHz.
static void correct_opus_rate(Section *self) {
    int rate = 0;
    sf_command(self->file, SFC_GET_ORIGINAL_SAMPLERATE, &rate, sizeof rate);
    if (rate >= MIN_AUDIO_RATE)
        return;
    rate = 48000;
    sf_command(self->file, SFC_SET_ORIGINAL_SAMPLERATE, &rate, sizeof rate);
    sf_command(self->file, SFC_GET_CURRENT_SF_INFO, &self->info, sizeof self->info);
}

// For formats that libsndfile reads rightly only if it can seek.
static bool open_as_file(Section *self, const DecodeSettings *settings, Error *err) {
    if (!make_file(self, settings, err))
        return false;
    int64_t end = self->bytes.size;
    if (self->container == CONTAINER_OGG) {
        self->ogg = ogg_follow_link(&self->bytes, self->origin);
        end = self->ogg.end;
    }
    if (!open_range(self, end, (SF_INFO){0}, err))
        return false;
    if ((self->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS)
        correct_opus_rate(self);
    return true;
}

void section_watch_pace(Section *self, const DecodeSettings *settings) {
    const SF_INFO *info = &self->info;
    if (settings->may_be_paced && !self->ffmpeg.process)
        self->bytes.byte_rate =
            (double)info->samplerate * info->channels * MAX(sample_size(info->format), 1);
}

// 16-bit sound in the low bytes of the slots looks like faint sound in the high ones. It is taken
// for the former unless some sample reaches the top byte.
static SlotLayout survey_slots(Section *self) {
    enum { SLOT = 4, BLOCK = 1 << 16 };
    int64_t end = self->wave.end > self->wave.start ? self->wave.end : UNKNOWN_END;
    if (self->bytes.size < 0)
        end = MIN(end, self->wave.start + MAX_SURVEYED_PIPE);
    SlotLayout layout = SLOT_UNKNOWN;
    size_t got = BLOCK;
    for (int64_t at = self->wave.start; at < end && got == BLOCK && layout == SLOT_UNKNOWN;
         at += BLOCK) {
        if (!bytes_come_fast(&self->bytes, at))
            return layout;
        const uint8_t *slots = bytes_view(&self->bytes, at, (size_t)MIN(BLOCK, end - at), &got);
        layout = slots_find_layout(slots, (int)(got / SLOT), layout);
    }
    return layout == SLOT_HIGH ? SLOT_HIGH : SLOT_LOW;
}

// libsndfile reads the header alone, then the samples as raw ones, so that no size in it binds.
// self->wave has been found.
static bool open_wave(Section *self, const DecodeSettings *settings, Error *err) {
    WaveFormat format = {0};
    wave_read_format(&self->bytes, self->origin, &format);
    if (!open_range(self, self->wave.start, (SF_INFO){0}, err) || !sample_size(self->info.format)) {
        self->wave.triggered = false;
        return open_as_file(self, settings, err);
    }
    SF_INFO info = self->info;
    section_watch_pace(self, settings);
    self->padded_24_bit = format.padded_24_bit;
    if (self->padded_24_bit)
        info.format = SF_FORMAT_PCM_32;
    if (self->padded_24_bit && format.may_fill_low_bytes && !settings->live)
        self->slot_layout = survey_slots(self);
    self->wave.triggered &= info.channels == 1 && sample_size(info.format) == 2;
    self->origin = self->wave.start;
    return open_raw(self, info, self->wave.big_endian, err);
}

// So that an endless pipe of something else is refused at once, and not kept in a file.
static bool starts_like_audio(Section *self, Error *err) {
    size_t got;
    bytes_view(&self->bytes, self->origin, 4096, &got);
    self->hides_length = true;
    bool opened = open_range(self, self->origin + (int64_t)got, (SF_INFO){0}, err);
    self->hides_length = false;
    return opened || !is_unrecognised();
}

// `format` names what the bytes hold, for messages.
static bool open_with_ffmpeg(Section *self, const char *format, const DecodeSettings *settings,
                             Error *err) {
    if (!make_file(self, settings, err))
        return false;
    if (!self->ffmpeg.process &&
        !ffmpeg_start(&self->ffmpeg, &self->bytes, self->origin, format, err))
        return false;
    ffmpeg_hand_over(&self->ffmpeg, &self->bytes);
    if (!bytes_at(&self->bytes, 0, 1) && !ffmpeg_finish(&self->ffmpeg, err))
        return false;
    self->container = CONTAINER_WAVE;
    self->origin = 0;
    self->ogg = (OggLink){.ending = OGG_LAST};
    return wave_find_data(&self->bytes, 0, &self->wave, err) && open_wave(self, settings, err);
}

// libsndfile knows the container, but has refused what is in it. Its message stands if
// ffmpeg fails too.
static bool retry_with_ffmpeg(Section *self, const DecodeSettings *settings) {
    Error unused;
    // ffmpeg would start on a chain's first link again, and read no further.
    if (self->ogg.ending == OGG_CHAINED || self->is_later_link)
        return false;
    return open_with_ffmpeg(self, "it", settings, &unused);
}

bool section_open(Section *self, const DecodeSettings *settings, Error *err) {
    static const int raw_codings[] = {[RAW_S16] = SF_FORMAT_PCM_16,
                                      [RAW_F32] = SF_FORMAT_FLOAT,
                                      [RAW_S24] = SF_FORMAT_PCM_24,
                                      [RAW_S32] = SF_FORMAT_PCM_32};
    self->is_later_link = self->file != NULL;
    self->container = CONTAINER_OTHER;
    if (settings->raw != RAW_NONE) {
        SF_INFO info = {.samplerate = settings->raw_rate,
                        .channels = settings->raw_channels,
                        .format = raw_codings[settings->raw]};
        return open_raw(self, info, false, err);
    }
    if (!container_identify(&self->bytes, &self->origin, &self->container, err))
        return false;
    if (self->container != CONTAINER_FOREIGN)
        ffmpeg_stop(&self->ffmpeg); // the file has changed since that was started
    switch (self->container) {
    case CONTAINER_FOREIGN:
        return open_with_ffmpeg(self, foreign_format(&self->bytes, self->origin), settings, err);
    case CONTAINER_WAVE:
        if (!wave_find_data(&self->bytes, self->origin, &self->wave, err))
            return false;
        return open_wave(self, settings, err) || retry_with_ffmpeg(self, settings);
    case CONTAINER_MPEG:
        self->hides_length = true;
        return open_range(self, UNKNOWN_END, (SF_INFO){0}, err);
    case CONTAINER_FLAC: // libFLAC needs the true end to seek
        return open_range(self, self->bytes.size < 0 ? UNKNOWN_END : self->bytes.size, (SF_INFO){0},
                          err);
    case CONTAINER_OGG:
        return open_as_file(self, settings, err) || retry_with_ffmpeg(self, settings);
    default:
        if (self->bytes.size < 0 && !starts_like_audio(self, err))
            return false;
        if (open_as_file(self, settings, err))
            return true;
        return !is_unrecognised() && retry_with_ffmpeg(self, settings);
    }
}

void section_close(Section *self) {
    if (self->file)
        sf_close(self->file);
    ffmpeg_stop(&self->ffmpeg);
    bytes_close(&self->bytes);
}

// Limits *wanted to the frames before the next marker. If that comes first, it is passed over,
// and its silence is due.
static bool take_marker(Section *self, int *wanted, Error *err) {
    int64_t silence;
    int64_t before = wave_find_marker(&self->bytes, &self->wave, self->position,
                                      (int64_t)*wanted * self->frame_size, &silence);
    if (before) {
        *wanted = (int)CEIL_DIV(before, self->frame_size);
        return true;
    }
    short marker[MARKER_SAMPLES];
    self->frames += sf_readf_short(self->file, marker, MARKER_SAMPLES);
    self->silence_left = silence;
    self->silence_total += silence;
    if (self->silence_total / self->info.samplerate > MAX_SKIPPED_HOURS * 3600)
        return FAIL(err, "is damaged: its markers skip more than %d hours", MAX_SKIPPED_HOURS);
    return true;
}

// libsndfile waits for all that it is asked for. What a compressed format has at hand is unknown.
int section_at_hand(const Section *self, int wanted) {
    if (self->container == CONTAINER_MPEG) // a failure loses all that the read had decoded
        return MIN(wanted, MPEG_GRANULE);
    if (self->bytes.size >= 0 || !self->bytes.byte_rate)
        return wanted;
    if (!self->frame_size)
        return MIN(wanted, self->info.samplerate / 100);
    return (int)MIN(wanted, MAX(bytes_held(&self->bytes, self->position) / self->frame_size, 1));
}

static int read_stored(Section *self, float *values, int wanted) {
    wanted = section_at_hand(self, wanted);
    // libsndfile converts to floats one sample at a time.
    if ((self->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16) {
        int count = (int)sf_readf_short(self->file, (short *)values, wanted);
        KERNELS(signal_kernels)->from_16_bit(values, count * self->info.channels);
        return count;
    }
    if (!self->padded_24_bit)
        return (int)sf_readf_float(self->file, values, wanted);
    int count = (int)sf_readf_int(self->file, (int *)values, wanted);
    slots_to_floats(values, count * self->info.channels, &self->slot_layout);
    return count;
}

bool section_read(Section *self, float *values, int wanted, int *count, Error *err) {
    *count = 0;
    if (self->wave.triggered && !self->silence_left && !take_marker(self, &wanted, err))
        return false;
    if (self->silence_left) {
        *count = (int)MIN(self->silence_left, wanted);
        self->silence_left -= *count;
        memset(values, 0, (size_t)*count * sizeof *values);
        return true;
    }
    *count = read_stored(self, values, wanted);
    self->frames += *count;
    if (self->bytes.failure)
        return FAIL(err, "%s", strerror(self->bytes.failure));
    if (interrupt_pending()) // Ctrl-C may end a pipe anywhere
        return true;
    if (sf_error(self->file) && self->frames != section_promise(self))
        return FAIL(err, "is cut short or damaged");
    return *count || section_check_end(self, err);
}

// The last frame that it is safe to ask libsndfile for, or -1.
static int64_t seek_limit(Section *self) {
    if (!sample_size(self->info.format) || self->wave.triggered)
        return -1;
    if (self->bytes.size < 0)
        return self->keeps_bytes ? self->frames : -1;
    if (!self->frame_size)
        return section_promise(self) - 1;
    int64_t end = self->bytes.size;
    if (self->container == CONTAINER_WAVE && section_sequel(self) != FOLLOWED_BY_SAMPLES)
        end = MIN(end, self->wave.end);
    return (end - self->origin) / self->frame_size;
}

bool section_seek(Section *self, int64_t frame, Error *err) {
    int64_t limit = seek_limit(self);
    if (limit < 0)
        return true;
    frame = MIN(frame, limit);
    if (sf_seek(self->file, frame, SEEK_SET) == frame) {
        self->frames = frame;
        return true;
    }
    // A FLAC file that is shorter than it says: libFLAC is stuck, so start over.
    return !self->frame_size ? open_range(self, self->end, (SF_INFO){0}, err)
                             : FAIL(err, "cannot seek: %s", sf_strerror(self->file));
}
