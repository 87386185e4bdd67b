#include "mix/synth.h"

#include <string.h>

#include "base/memory.h"
#include "mix/equalizer.h"
#include "mix/warp.h"

enum { WAVE_BITS = 11, WAVE_SIZE = 1 << WAVE_BITS, MAX_HARMONICS = 200, CONTROL_STEP = 32 };

// One period, and a phase that wraps with it.
typedef struct {
    float table[WAVE_SIZE + 1];
    uint32_t phase;
} Wave;

// Harmonic h has amplitude h^-slope, times `even` if h is even, scattered by `scatter_db`.
static void make_wave(Wave *wave, int harmonics, double slope, double even, double scatter_db,
                      Random *random) {
    float sine[WAVE_SIZE];
    for (int i = 0; i < WAVE_SIZE; i++)
        sine[i] = sinf((float)(2 * M_PI / WAVE_SIZE) * (float)i);
    *wave = (Wave){0};
    for (int h = 1; h <= MIN(MAX(harmonics, 1), MAX_HARMONICS); h++) {
        float amplitude = (float)(pow(h, -slope) * (h % 2 ? 1 : even)) *
                          from_decibels(draw_near_zero(random, scatter_db));
        unsigned phase = (unsigned)draw_int(random, 0, WAVE_SIZE - 1);
        for (unsigned i = 0; i <= WAVE_SIZE; i++)
            wave->table[i] += amplitude * sine[(phase + i * h) % WAVE_SIZE];
    }
}

static void play_wave(Wave *wave, double cycles_per_sample, float *out, int count) {
    enum { FRACTION_BITS = 32 - WAVE_BITS };
    uint32_t phase = wave->phase, step = (uint32_t)(fmin(cycles_per_sample, 0.49) * 0x1p32);
    for (int i = 0; i < count; i++, phase += step) {
        const float *at = wave->table + (phase >> FRACTION_BITS);
        float fraction = (float)(phase % (1 << FRACTION_BITS)) * (1.0f / (1 << FRACTION_BITS));
        out[i] = at[0] + fraction * (at[1] - at[0]);
    }
    wave->phase = phase;
}

static void fill_white(float *out, int count, Random *random) {
    uint64_t bits = 0;
    for (int i = 0; i < count; i++, bits >>= 16) {
        if (i % 4 == 0)
            bits = random_bits(random);
        out[i] = ((float)(bits & 0xffff) - 32767.5f) * 0x1p-15f;
    }
}

int generate_noise(float *out, int count, int rate, Random *random) {
    Equalizer equalizer = {.rate = rate};
    fill_white(out, count, random);
    int kind = draw_int(random, 0, 4); // 0 is white
    if (kind == 1 || kind == 2) {      // a slope, in steps two octaves apart: -3 is pink, -6 brown
        double db_per_octave = random_uniform(random, -7, 1);
        for (int step = 0; step < 4; step++)
            equalizer_add(&equalizer, HIGH_SHELF, 90 << 2 * step, 0.4, 2 * db_per_octave);
    } else if (kind == 3) { // rumble
        double hz = draw_scale(random, 40, 600);
        for (int i = draw_int(random, 1, 2); i; i--)
            equalizer_add(&equalizer, LOW_PASS, hz, draw_scale(random, 0.3, 1), 0);
    }
    if (kind == 2 || kind == 4)
        equalizer_add_colour(&equalizer, random, 10);
    equalizer_apply(&equalizer, out, count);
    return count;
}

int generate_hum(float *out, int count, int rate, Random *random) {
    Wave wave;
    double hz = draw_chance(random, 0.5) ? 50 : 60;
    hz *= draw_chance(random, 0.2) ? 2 : 1; // rectified
    int harmonics = (int)draw_scale(random, 1, 0.48 * rate / hz);
    double slope = random_uniform(random, harmonics > 12 ? 0.9 : 0, 2);
    double even = draw_chance(random, 0.6) ? 1 : random_uniform(random, 0, 0.2);
    make_wave(&wave, harmonics, slope, even, random_uniform(random, 0, 10), random);
    play_wave(&wave, hz / rate, out, count);
    return count;
}

// Moves smoothly between random values within [-1, 1], about `hz` of them a second.
typedef struct {
    double hz, from, to, progress;
} Wander;

static double wander(Wander *self, int rate, Random *random) {
    self->progress += self->hz * CONTROL_STEP / rate;
    if (self->progress >= 1)
        *self = (Wander){self->hz, self->to, random_uniform(random, -1, 1), 0};
    double t = self->progress;
    return self->from + (self->to - self->from) * t * t * (3 - 2 * t);
}

// Many harmonics whose pitch sags and whose rasp grows under a changing load, in a resonant case.
int generate_buzz(float *out, int count, int rate, Random *random) {
    Wave wave;
    double hz = draw_scale(random, 60, 300), sag = draw_scale(random, 0.003, 0.05);
    double slope = random_uniform(random, 0, 0.7), even = draw_scale(random, 0.3, 1.5);
    make_wave(&wave, (int)(0.46 * rate / hz), slope, even, 14, random);
    Wander load = {.hz = draw_scale(random, 0.5, 5), .progress = 1};
    double swell_db = random_uniform(random, 0.5, 5), rasp = draw_scale(random, 0.08, 0.9);
    for (int done = 0; done < count; done += CONTROL_STEP) {
        float noise[CONTROL_STEP], *block = out + done;
        int length = MIN(CONTROL_STEP, count - done);
        double now = wander(&load, rate, random);
        float gain = from_decibels(swell_db * now), noise_gain = (float)(rasp * (1 + 0.6 * now));
        play_wave(&wave, hz * (1 - sag * now) / rate, block, length);
        fill_white(noise, length, random);
        for (int i = 0; i < length; i++)
            block[i] *= gain * (1 + noise_gain * noise[i]);
    }
    Equalizer equalizer = {.rate = rate};
    equalizer_add(&equalizer, HIGH_PASS, draw_scale(random, 100, 900), 0.5, 0);
    for (int i = 0; i < 3; i++) {
        double centre = draw_scale(random, 500, 7000), q = draw_scale(random, 1, 5);
        equalizer_add(&equalizer, PEAK, centre, q, random_uniform(random, 3, 14));
    }
    equalizer_apply(&equalizer, out, count);
    return count;
}

typedef struct {
    enum { TONE_PLAIN, TONE_WARBLE, TONE_SWEEP } kind;
    double hz, span, cycles_per_second;
} Tone;

static void play_tone(Wave *wave, const Tone *tone, float *out, int count, int rate) {
    for (int done = 0; done < count; done += CONTROL_STEP) {
        double cycle = fmod(tone->cycles_per_second * done / rate, 1);
        double bend = tone->kind == TONE_WARBLE  ? cycle < 0.5
                      : tone->kind == TONE_SWEEP ? cycle
                                                 : 0;
        play_wave(wave, tone->hz * (1 - tone->span * bend) / rate, out + done,
                  MIN(CONTROL_STEP, count - done));
    }
    fade_ends(out, count, rate / 500, rate / 200);
}

// Groups of equal beeps with a pause after each group.
static int generate_beeps(float *out, int count, int rate, Random *random) {
    Wave wave;
    Tone tone = {.kind = draw_chance(random, 0.55) ? TONE_PLAIN : draw_int(random, 1, 2)};
    tone.hz = draw_chance(random, 0.5) ? random_uniform(random, 1900, 4200)
                                       : draw_scale(random, 450, 2000);
    tone.span = random_uniform(random, 0.1, 0.35);
    tone.cycles_per_second = draw_scale(random, 2, tone.kind == TONE_WARBLE ? 22 : 8);
    double slope = random_uniform(random, 0.5, 3), even = draw_scale(random, 0.03, 1);
    make_wave(&wave, (int)(0.49 * rate / tone.hz), slope, even, 8, random);
    int on = (int)(rate * (tone.kind ? draw_scale(random, 0.4, 3) : draw_scale(random, 0.05, 0.7)));
    int off = (int)(rate * draw_scale(random, 0.04, 0.45));
    int pause = (int)fmax(rate * random_uniform(random, 0, 0.7), off);
    int group = draw_int(random, 1, 4), end = 0;
    memset(out, 0, (size_t)count * sizeof *out);
    for (int at = 0, beep = 1; at < count; at = end + (beep++ % group ? off : pause)) {
        end = MIN(at + on, count);
        play_tone(&wave, &tone, out + at, end - at, rate);
    }
    return end;
}

// Two bells of inharmonic partials, struck in turn: slowly for a door, fast by a clapper.
static int generate_bells(float *out, int count, int rate, Random *random) {
    enum { PARTIALS = 8 };
    static const double ratios[PARTIALS / 2] = {1, 2.3, 3.6, 5.2};
    float re[PARTIALS] = {0}, im[PARTIALS] = {0}, cosine[PARTIALS], sine[PARTIALS], push[PARTIALS];
    bool clapper = draw_chance(random, 0.55);
    double hz = clapper ? draw_scale(random, 900, 3000) : draw_scale(random, 500, 2200);
    double second_bell = random_uniform(random, 0.74, 1), ring = draw_scale(random, 0.4, 1.6);
    for (int p = 0; p < PARTIALS; p++) {
        double ratio = pow(ratios[p / 2], random_uniform(random, 0.85, 1.15));
        double angle = 2 * M_PI * hz * ratio * (p % 2 ? second_bell : 1) / rate;
        double keep = pow(10, -1.5 * sqrt(ratio) / (ring * rate)); // 30 dB in `ring` seconds
        cosine[p] = (float)(keep * cos(angle));
        sine[p] = (float)(keep * sin(angle));
        push[p] =
            p < 2 || angle < M_PI ? (float)(draw_scale(random, 0.3, 1) / (clapper ? 1 : ratio)) : 0;
    }
    int period =
        (int)(rate * (clapper ? draw_scale(random, 0.025, 0.08) : draw_scale(random, 0.25, 0.9)));
    int tail = MIN((int)(rate * ring), count / 2);
    int most_strikes = clapper ? count : draw_int(random, 1, 6);
    int strikes = MIN((count - tail) / period + 1, most_strikes);
    int end = MIN((strikes - 1) * period + (int)(rate * ring), count);
    for (int i = 0, strike = 0; i < end; i++) {
        if (strike < strikes && i == strike * period)
            for (int p = strike++ % 2; p < PARTIALS; p += 2)
                re[p] += push[p] * (float)random_uniform(random, 0.6, 1);
        float sum = 0;
        for (int p = 0; p < PARTIALS; p++) {
            float turned = re[p] * cosine[p] - im[p] * sine[p];
            im[p] = re[p] * sine[p] + im[p] * cosine[p];
            re[p] = turned;
            sum += im[p];
        }
        out[i] = sum;
    }
    memset(out + end, 0, (size_t)(count - end) * sizeof *out);
    return end;
}

int generate_alarm(float *out, int count, int rate, Random *random) {
    return (draw_chance(random, 0.6) ? generate_beeps : generate_bells)(out, count, rate, random);
}
