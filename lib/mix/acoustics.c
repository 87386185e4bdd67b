#include "mix/acoustics.h"

#include <string.h>

#include "audio/samples.h"
#include "base/memory.h"
#include "kernel/signal.h"
#include "mix/equalizer.h"

enum { REFLECTIONS = 7, COMBS = 6, DIFFUSERS = 2 };

static void add_delayed(float *to, const float *from, int count, int delay, float gain) {
    if (delay < count)
        KERNELS(signal_kernels)->add_scaled(to + delay, from, gain, count - delay);
}

// x[n] += gain * x[n - delay] + next_gain * x[n - delay - 1], a delay's worth at a time.
static void feed_back(float *x, int count, int delay, float gain, float next_gain) {
    const SignalKernels *kernels = KERNELS(signal_kernels);
    for (int at = delay + 1; at < count; at += delay) {
        int length = MIN(delay, count - at);
        kernels->add_scaled(x + at, x + at - delay, gain, length);
        if (next_gain != 0)
            kernels->add_scaled(x + at, x + at - delay - 1, next_gain, length);
    }
}

static int draw_delay(Random *random, int rate, double low, double high) {
    return (int)ceil(rate * draw_scale(random, low, high));
}

// An all-pass filter, which multiplies the echoes.
static void diffuse(float *x, float *scratch, int count, int delay) {
    const float gain = 0.6f;
    memcpy(scratch, x, (size_t)count * sizeof *x);
    feed_back(scratch, count, delay, gain, 0);
    add_delayed(x, scratch, count, delay, gain - 1 / gain);
}

// Single early reflections, then a tail from damped combs.
void add_room(float *mix, float *sent, float *const scratch[2], int count, int rate, double decay,
              Random *random) {
    const SignalKernels *kernels = KERNELS(signal_kernels);
    float *wet = scratch[0], *line = scratch[1];
    float sent_energy = kernels->energy(sent, count);
    double size = 0.5 + fmin(decay, 1), damping = random_uniform(random, 0, 0.15);
    memset(wet, 0, (size_t)count * sizeof *wet);
    for (int i = 0; i < REFLECTIONS; i++) {
        int delay = draw_delay(random, rate, 0.0015, 0.025 * size);
        add_delayed(wet, sent, count, delay, (float)random_uniform(random, -1, 1));
    }
    for (int i = 0; i < DIFFUSERS; i++)
        diffuse(sent, line, count, draw_delay(random, rate, 0.002 * (1 + i), 0.004 * (1 + i)));
    for (int i = 0; i < COMBS; i++) {
        int delay = draw_delay(random, rate, (0.02 + 0.005 * i) * size, (0.025 + 0.005 * i) * size);
        double gain = from_decibels(-60.0 * delay / rate / decay);
        memcpy(line, sent, (size_t)count * sizeof *line);
        feed_back(line, count, delay, (float)(gain * (1 - damping)), (float)(gain * damping));
        add_delayed(wet, line, count, delay / 2, (float)(i % 2 ? sqrt(gain) : -sqrt(gain)));
    }
    float wet_energy = kernels->energy(wet, count);
    if (wet_energy > 0)
        kernels->add_scaled(mix, wet, sqrtf(sent_energy / wet_energy), count);
}

void apply_microphone(float *mix, int count, int rate, Random *random) {
    static const double butterworth_q[] = {0.518, 0.707, 1.932};
    Equalizer equalizer = {.rate = rate};
    if (draw_chance(random, 0.7))
        equalizer_add(&equalizer, HIGH_PASS, draw_scale(random, 40, 400), M_SQRT1_2, 0);
    double top_hz = random_uniform(random, 3200, 7800);
    if (draw_chance(random, 0.25)) // a low sample rate, or a codec
        for (size_t i = 0; i < COUNT_OF(butterworth_q); i++)
            equalizer_add(&equalizer, LOW_PASS, top_hz, butterworth_q[i], 0);
    else if (draw_chance(random, 0.3))
        equalizer_add(&equalizer, LOW_PASS, top_hz, M_SQRT1_2, 0);
    equalizer_add_colour(&equalizer, random, 5);
    equalizer_apply(&equalizer, mix, count);
}

static bool convert_rate(const float *in, size_t count, int from, int to, Samples *out,
                         Error *err) {
    Resampler resampler = {0};
    bool ok = resampler_start(&resampler, from, to, err) &&
              resampler_feed(&resampler, in, count, out, err) &&
              resampler_feed(&resampler, NULL, 0, out, err);
    resampler_stop(&resampler);
    return ok;
}

bool apply_telephone_rate(float *mix, int count, int rate, Error *err) {
    enum { TELEPHONE_RATE = 8000 };
    Samples narrow = {0}, wide = {0};
    bool ok = convert_rate(mix, (size_t)count, rate, TELEPHONE_RATE, &narrow, err) &&
              convert_rate(narrow.values, narrow.count, TELEPHONE_RATE, rate, &wide, err);
    for (size_t i = 0; ok && i < (size_t)count; i++) // rounding may lose the last samples
        mix[i] = i < wide.count ? wide.values[i] : 0;
    samples_free(&narrow);
    samples_free(&wide);
    return ok;
}
