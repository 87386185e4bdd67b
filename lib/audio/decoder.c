#include "audio/decoder.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "audio/downmix.h"
#include "audio/section.h"
#include "base/memory.h"

enum {
    BLOCK_VALUES = 16384,
    MAX_BLOCK_VALUES = 1 << 19, // of a second that is mixed down at once
};

struct Decoder {
    DecodeSettings settings;
    Section section;
    int rate;
    Downmix downmix;
    FloatScale scale;
    int64_t surveyed; // frames that `scale` saw before the first was read; -1 until then
    float *block;     // [block_frames][channels] as read, then mono
    int block_frames;
    int next, count;    // the block's mono samples that are yet to be returned start at `next`
    int64_t position;   // of the next sample to return
    bool ended, failed; // after the block
    Error failure;
};

static bool mixes_channels(const Decoder *self) {
    return self->section.info.channels > 1 && !self->settings.channel;
}

static bool holds_floats(const Decoder *self) {
    int coding = self->section.info.format & SF_FORMAT_SUBMASK;
    return coding == SF_FORMAT_FLOAT || coding == SF_FORMAT_DOUBLE;
}

// The polarity of channels is judged a second at a time, unless that would delay live sound.
static bool reads_whole_seconds(const Decoder *self) {
    return mixes_channels(self) && !decoder_is_prompt(self);
}

static bool allocate_block(Decoder *self, Error *err) {
    int channels = self->section.info.channels;
    self->block_frames = reads_whole_seconds(self) ? MIN(self->rate, MAX_BLOCK_VALUES / channels)
                                                   : BLOCK_VALUES / channels;
    free(self->block);
    // Not aligned: over thousands of files, glibc would leave such blocks unused between small
    // ones.
    self->block = allocate((size_t)self->block_frames * channels, sizeof *self->block, err);
    if (!self->block)
        return false;
    return !mixes_channels(self) || downmix_start(&self->downmix, channels, self->rate, err);
}

static bool open_section(Decoder *self, Error *err) {
    const SF_INFO *info = &self->section.info;
    bool opened = section_open(&self->section, &self->settings, err);
    if (self->section.bytes.failure)
        return FAIL(err, "%s", strerror(self->section.bytes.failure));
    if (!opened)
        return false;
    if (info->samplerate < MIN_AUDIO_RATE || info->samplerate > MAX_AUDIO_RATE)
        return FAIL(err, "a rate of %d Hz is outside %d to %d", info->samplerate, MIN_AUDIO_RATE,
                    MAX_AUDIO_RATE);
    if (info->channels > MAX_CHANNELS)
        return FAIL(err, "%d channels are more than %d", info->channels, MAX_CHANNELS);
    if (self->settings.channel > info->channels)
        return FAIL(err, "has no channel %d, only %d", self->settings.channel, info->channels);
    if (self->rate && self->rate != info->samplerate)
        return FAIL(err, "a chained Ogg stream changes the rate; " WAY_OUT);
    self->rate = info->samplerate;
    section_watch_pace(&self->section, &self->settings);
    return allocate_block(self, err);
}

Decoder *decoder_open(Bytes *bytes, const DecodeSettings *settings, Error *err) {
    return decoder_open_started(bytes, &(Ffmpeg){0}, settings, err);
}

void decoder_start_ffmpeg(const char *path, Ffmpeg *ffmpeg) {
    Error unused; // decoder_open meets any fault again
    struct stat status;
    Bytes bytes;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (!bytes_open(&bytes, path, &unused))
        return;
    int64_t origin = 0;
    Container container;
    if (container_identify(&bytes, &origin, &container, &unused) && container == CONTAINER_FOREIGN)
        ffmpeg_start(ffmpeg, &bytes, origin, "it", &unused);
    bytes_close(&bytes);
}

Decoder *decoder_open_started(Bytes *bytes, Ffmpeg *ffmpeg, const DecodeSettings *settings,
                              Error *err) {
    Decoder *self = allocate(1, sizeof *self, err);
    if (!self) {
        bytes_close(bytes);
        return NULL;
    }
    self->settings = *settings;
    self->section.bytes = *bytes;
    self->section.ffmpeg = *ffmpeg;
    *ffmpeg = (Ffmpeg){0};
    self->surveyed = -1;
    if (open_section(self, err))
        return self;
    decoder_close(self);
    return NULL;
}

Decoder *decoder_open_path(const char *path, int channel, Error *err) {
    Bytes bytes;
    if (!bytes_open(&bytes, path, err))
        return NULL;
    return decoder_open(&bytes, &(DecodeSettings){.raw = RAW_NONE, .channel = channel}, err);
}

void decoder_close(Decoder *self) {
    if (!self)
        return;
    section_close(&self->section);
    downmix_free(&self->downmix);
    free(self->block);
    free(self);
}

int decoder_rate(const Decoder *self) {
    return self->rate;
}

int64_t decoder_bound(const Decoder *self) {
    const Section *section = &self->section;
    if (section->bytes.size < 0 || section->ogg.ending == OGG_CHAINED || section->wave.triggered)
        return INT64_MAX;
    return section->frame_size ? section->bytes.size / section->frame_size : section->info.frames;
}

bool decoder_is_paced(const Decoder *self) {
    return self->section.bytes.paced;
}

bool decoder_is_prompt(const Decoder *self) {
    return self->settings.live || decoder_is_paced(self);
}

bool decoder_is_endless(const Decoder *self) {
    return section_promise(&self->section) < 0;
}

void decoder_on_wait(Decoder *self, void (*on_wait)(void *context), void *context) {
    self->section.bytes.on_wait = on_wait;
    self->section.bytes.wait_context = context;
}

const char *decoder_quirk(const Decoder *self) {
    return self->section.quirk;
}

// Looks ahead for the full scale of floats, so that it also holds for a quiet start, and goes back.
// Faults are left for the reading proper to meet in their place.
static bool survey_floats(Decoder *self, Error *err) {
    Section *section = &self->section;
    self->surveyed = 0;
    if (!holds_floats(self) || self->settings.live)
        return true;
    section->keeps_bytes = true;
    for (bool goes_on = true; goes_on && !float_scale_is_settled(&self->scale);) {
        if (!bytes_come_fast(&section->bytes, section->position))
            break;
        int count = (int)sf_readf_float(section->file, self->block,
                                        section_at_hand(section, self->block_frames));
        float_scale_observe(&self->scale, self->block, count * section->info.channels);
        self->surveyed += count;
        goes_on = count && (section->bytes.size >= 0 || section->position < MAX_SURVEYED_PIPE);
    }
    bool ok = section_seek(section, 0, err);
    section->keeps_bytes = false;
    return ok;
}

// Reads up to `wanted` frames into the block, and returns their count.
static int read_frames(Decoder *self, int wanted) {
    int channels = self->section.info.channels, total = 0, count;
    do {
        self->failed = !section_read(&self->section, self->block + total * channels, wanted - total,
                                     &count, &self->failure);
        total += count;
    } while (reads_whole_seconds(self) && count && total < wanted && !self->failed &&
             bytes_come_fast(&self->section.bytes, self->section.position));
    self->ended = !count;
    return total;
}

// Brings the block's samples to full scale 1, and ends the block at one that is not a number.
static void check_floats(Decoder *self) {
    float *samples = self->block, gain = ldexpf(1, -self->scale.bits);
    for (int i = 0; i < self->count && self->scale.bits; i++)
        samples[i] *= gain;
    int finite = 0;
    while (finite < self->count && isfinite(samples[finite]))
        finite++;
    if (finite < self->count) {
        error_set(&self->failure, "holds a NaN or infinite sample");
        self->failed = true;
        self->count = finite;
    }
}

static void read_block(Decoder *self, int wanted) {
    int channels = self->section.info.channels;
    int frames = read_frames(self, reads_whole_seconds(self) ? self->block_frames
                                                             : MIN(wanted, self->block_frames));
    if (holds_floats(self) && self->section.frames > self->surveyed &&
        !float_scale_is_settled(&self->scale))
        float_scale_observe(&self->scale, self->block, frames * channels);
    if (mixes_channels(self))
        downmix_mean(&self->downmix, self->block, frames, decoder_is_prompt(self));
    else if (channels > 1)
        downmix_pick(self->block, frames, channels, self->settings.channel - 1);
    self->next = 0;
    self->count = frames;
    if (holds_floats(self))
        check_floats(self);
}

static void open_next_link(Decoder *self) {
    self->section.origin = self->section.end;
    self->ended = false;
    self->failed = !open_section(self, &self->failure);
}

static void start_reading(Decoder *self) {
    if (self->surveyed < 0)
        self->failed = !survey_floats(self, &self->failure);
}

int decoder_read(Decoder *self, int wanted, const float **samples, Error *err) {
    start_reading(self);
    while (!self->count && !self->failed) {
        if (!self->ended)
            read_block(self, wanted);
        else if (self->section.ogg.ending == OGG_CHAINED)
            open_next_link(self);
        else
            break;
    }
    if (!self->count && self->failed) {
        *err = self->failure;
        return -1;
    }
    int count = MIN(wanted, self->count);
    *samples = self->block + self->next;
    self->next += count;
    self->count -= count;
    self->position += count;
    return count;
}

bool decoder_seek(Decoder *self, int64_t sample, Error *err) {
    Section *section = &self->section;
    if (sample < self->position)
        return FAIL(err, "cannot seek backwards");
    start_reading(self);
    int64_t frames_before = section->frames;
    bool is_far = sample - self->position - self->count > self->rate;
    if (is_far && !self->failed && !self->ended && !section_seek(section, sample, err))
        return false;
    if (section->frames != frames_before) {
        self->position = section->frames;
        self->count = 0;
    }
    const float *dropped;
    for (int count = 1; count && self->position < sample;) {
        count = decoder_read(self, (int)MIN(sample - self->position, BLOCK_VALUES), &dropped, err);
        if (count < 0)
            return false;
    }
    return true;
}
