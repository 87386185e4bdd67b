#include "audio/downmix.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/signal.h"

enum {
    PROBES = 2048,     // frames that stand for a second
    LIVE_PROBES = 256, // new ones between choices of signs in live input
    FADE_FRAMES = 256, // from one choice of signs to the next, so that no click is heard
};

// Ratios of power. Microphones that stand apart cancel a little, which must not count.
static const double GAIN_TO_INVERT = 10, GAIN_TO_RETURN = 2;
static const double LEAST_POWER = 1e-9; // about that of one step of 16-bit audio

bool downmix_start(Downmix *self, int channels, int rate, Error *err) {
    downmix_free(self);
    self->channels = channels;
    self->stride = CEIL_DIV(rate, PROBES);
    for (int c = 0; c < channels; c++)
        self->signs[c] = 1;
    self->probes = allocate((size_t)PROBES * channels, sizeof *self->probes, err);
    return self->probes;
}

void downmix_free(Downmix *self) {
    free(self->probes);
    *self = (Downmix){0};
}

// The steps are uneven, because even ones would see some tones as constant.
static void take_probes(Downmix *self, const float *values, int frames) {
    int channels = self->channels, frame = self->next_probe;
    for (; frame < frames; self->probe_count++) {
        float *probe = self->probes + self->probe_count % PROBES * channels;
        for (int c = 0; c < channels; c++)
            probe[c] = values[frame * channels + c];
        uint64_t scattered = (uint32_t)((uint64_t)self->probe_count * 2654435769U);
        frame += 1 + (int)(scattered * (2 * (uint64_t)self->stride - 1) >> 32);
    }
    self->next_probe = frame - frames;
}

static int held_probes(const Downmix *self) {
    return (int)MIN(self->probe_count, PROBES);
}

static double covariance(const Downmix *self, int first, int second) {
    int count = held_probes(self);
    double first_sum = 0, second_sum = 0, products = 0;
    const float *probe = self->probes;
    for (int i = 0; i < count; i++, probe += self->channels) {
        first_sum += probe[first];
        second_sum += probe[second];
        products += (double)probe[first] * probe[second];
    }
    return (products - first_sum * second_sum / count) / count;
}

static float signed_sum(const float *frame, const float *signs, int channels) {
    float sum = 0;
    for (int c = 0; c < channels; c++)
        sum += signs[c] * frame[c];
    return sum;
}

// The variance of the mean of the channels with these signs.
static double mix_power(const Downmix *self, const float *signs) {
    int count = held_probes(self), channels = self->channels;
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        double value = signed_sum(self->probes + i * channels, signs, channels);
        sum += value;
        squares += value * value;
    }
    return (squares - sum * sum / count) / count / (channels * channels);
}

// Signs that put each channel in phase with the loudest. The first channel's is 1.
static void aligning_signs(const Downmix *self, float *signs) {
    int loudest = 0;
    double most = 0;
    for (int c = 0; c < self->channels && self->channels > 2; c++) {
        double power = covariance(self, c, c);
        loudest = power > most ? c : loudest;
        most = MAX(power, most);
    }
    bool first_opposes = loudest && covariance(self, 0, loudest) < 0;
    signs[0] = 1;
    for (int c = 1; c < self->channels; c++)
        signs[c] = (covariance(self, c, loudest) < 0) == first_opposes ? 1 : -1;
}

// Whether other signs than the present ones are better. They are then in `signs`.
static bool choose_signs(Downmix *self, float *signs) {
    self->judged_count = self->probe_count;
    aligning_signs(self, signs);
    if (memcmp(signs, self->signs, (size_t)self->channels * sizeof *signs) == 0)
        return false;
    bool inverts = false;
    for (int c = 0; c < self->channels; c++)
        inverts |= signs[c] < 0;
    double power = mix_power(self, signs), gain = inverts ? GAIN_TO_INVERT : GAIN_TO_RETURN;
    if (!(power > LEAST_POWER && power > gain * mix_power(self, self->signs)))
        return false;
    self->inverts = inverts;
    return true;
}

// Mixes the first frames, going from the present signs to `signs`. Returns their count.
static int fade(const Downmix *self, const float *signs, float *values, int frames) {
    int count = MIN(frames, FADE_FRAMES), channels = self->channels;
    for (int frame = 0; frame < count; frame++) {
        float before = signed_sum(values + frame * channels, self->signs, channels);
        float after = signed_sum(values + frame * channels, signs, channels);
        values[frame] = (before + (after - before) * (float)frame / (float)count) / (float)channels;
    }
    return count;
}

void downmix_mean(Downmix *self, float *values, int frames, bool live) {
    int channels = self->channels, frame = 0;
    float signs[MAX_CHANNELS];
    take_probes(self, values, frames);
    bool is_due = self->probe_count - self->judged_count >= (live ? LIVE_PROBES : 1);
    if (is_due && choose_signs(self, signs)) {
        frame = self->started ? fade(self, signs, values, frames) : 0;
        memcpy(self->signs, signs, (size_t)channels * sizeof *signs);
    }
    self->started = true;
    if (channels == 2 && !self->inverts) { // the usual case
        KERNELS(signal_kernels)->average_pairs(values, frame, frames);
        return;
    }
    for (; frame < frames; frame++)
        values[frame] =
            signed_sum(values + frame * channels, self->signs, channels) / (float)channels;
}

void downmix_pick(float *values, int frames, int channels, int channel) {
    for (int frame = 0; frame < frames; frame++)
        values[frame] = values[frame * channels + channel];
}
