#include "audio/decoder.h"

#include <math.h>
#include <string.h>

#include "audio/section.h"
#include "base/memory.h"
#include "stream/pipe.h"

enum { BLOCK_VALUES = 16384, BACKLOG_BYTES = 16384, MPEG_GRANULE = 576 };

struct Decoder {
    DecodeSettings settings;
    Section section;
    int rate;
    int64_t section_frames;
    bool failed; // after the samples last returned
    Error failure;
    float values[BLOCK_VALUES];
};

static bool open_section(Decoder *self, Error *err) {
    const SF_INFO *info = &self->section.info;
    bool opened = section_open(&self->section, &self->settings, err);
    self->section_frames = 0;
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
    return true;
}

Decoder *decoder_open(Bytes *bytes, const DecodeSettings *settings, Error *err) {
    Decoder *self = allocate(1, sizeof *self, err);
    if (!self) {
        bytes_close(bytes);
        return NULL;
    }
    self->settings = *settings;
    self->section.bytes = *bytes;
    if (open_section(self, err))
        return self;
    decoder_close(self);
    return NULL;
}

void decoder_close(Decoder *self) {
    if (!self)
        return;
    if (self->section.file)
        sf_close(self->section.file);
    bytes_close(&self->section.bytes);
    free(self);
}

int decoder_rate(const Decoder *self) {
    return self->rate;
}

int64_t decoder_bound(const Decoder *self) {
    const Section *section = &self->section;
    if (section->bytes.size < 0 || section->ogg_ending == OGG_CHAINED)
        return INT64_MAX;
    return section->frame_size ? section->bytes.size / section->frame_size : section->info.frames;
}

bool decoder_has_backlog(const Decoder *self) {
    return bytes_backlog(&self->section.bytes, self->section.position) >= BACKLOG_BYTES;
}

static void make_mono(float *values, int frames, int channels, int channel) {
    if (channels == 2 && !channel) { // the usual case, without a division
        for (int frame = 0; frame < frames; frame++)
            values[frame] = 0.5f * (values[2 * frame] + values[2 * frame + 1]);
        return;
    }
    for (int frame = 0; frame < frames && channels > 1; frame++) {
        const float *all = values + frame * channels;
        float sum = 0;
        for (int i = 0; i < channels && !channel; i++)
            sum += all[i];
        values[frame] = channel ? all[channel - 1] : sum / (float)channels;
    }
}

static int count_finite(const float *values, int count, int format) {
    int coding = format & SF_FORMAT_SUBMASK;
    for (int i = 0; i < count && (coding == SF_FORMAT_FLOAT || coding == SF_FORMAT_DOUBLE); i++)
        if (!isfinite(values[i]))
            return i;
    return count;
}

// `count` frames have just been read. Ctrl-C may end a pipe anywhere.
static bool check_read(Decoder *self, int count, Error *err) {
    Section *section = &self->section;
    if (section->bytes.failure)
        return FAIL(err, "%s", strerror(section->bytes.failure));
    if (interrupt_pending())
        return true;
    if (sf_error(section->file) && self->section_frames != section_promise(section))
        return FAIL(err, "is cut short or damaged");
    return count || section_check_end(section, self->section_frames, err);
}

// Sets self->failed if nothing can follow the samples that it returns.
static int read_section(Decoder *self, int wanted) {
    Section *section = &self->section;
    int channels = section->info.channels;
    if (section->container == CONTAINER_MPEG) // a failure loses all that the read had decoded
        wanted = MIN(wanted, MPEG_GRANULE);
    int count =
        (int)sf_readf_float(section->file, self->values, MIN(wanted, BLOCK_VALUES / channels));
    make_mono(self->values, count, channels, self->settings.channel);
    int finite = count_finite(self->values, count, section->info.format);
    self->section_frames += finite;
    if (finite < count)
        error_set(&self->failure, "holds a NaN or infinite sample");
    self->failed = finite < count || !check_read(self, count, &self->failure);
    return finite;
}

int decoder_read(Decoder *self, int wanted, const float **samples, Error *err) {
    *samples = self->values;
    while (!self->failed) {
        int count = read_section(self, wanted);
        if (count || (!self->failed && self->section.ogg_ending != OGG_CHAINED))
            return count;
        if (!self->failed) {
            self->section.origin = self->section.end;
            self->failed = !open_section(self, &self->failure);
        }
    }
    *err = self->failure;
    return -1;
}
