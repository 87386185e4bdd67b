#include "mix/equalizer.h"

enum { SECTIONS_PER_PASS = 4 };

// Each shape is (n2 s^2 + n1 s + n0) / (s^2 + s / q + 1), taken to z by the bilinear transform.
void equalizer_add(Equalizer *self, FilterShape shape, double hz, double q, double db) {
    double gain = from_decibels(db), root = sqrt(gain);
    double k = tan(M_PI * fmin(hz / self->rate, 0.49));
    double n2 = 1, n1 = root / q, n0 = 1;
    if (shape == LOW_PASS || shape == HIGH_PASS) {
        n2 = shape == HIGH_PASS;
        n1 = 0;
        n0 = shape == LOW_PASS;
    } else if (shape == LOW_SHELF) {
        n0 = gain;
    } else if (shape == HIGH_SHELF) {
        n2 = gain;
    } else {
        q *= root; // so that a cut mirrors a boost
        n1 = gain / q;
    }
    double scale = 1 / (1 + k / q + k * k), b0 = n2 + n1 * k + n0 * k * k;
    Section *section = &self->sections[self->count++];
    section->gain = (float)(b0 * scale);
    section->b1 = (float)(2 * (n0 * k * k - n2) / b0);
    section->b2 = (float)((n2 - n1 * k + n0 * k * k) / b0);
    section->a1 = (float)(2 * (k * k - 1) * scale);
    section->a2 = (float)((1 - k / q + k * k) * scale);
}

void equalizer_add_colour(Equalizer *self, Random *random, double limit_db) {
    static const struct {
        FilterShape shape;
        double low_hz, high_hz, most_q;
    } bands[] = {{LOW_SHELF, 100, 800, 0.7},
                 {PEAK, 200, 2000, 2.5},
                 {PEAK, 1000, 7000, 2.5},
                 {HIGH_SHELF, 1500, 6000, 0.7}};
    for (int i = 0; i < 4 && limit_db > 0; i++) {
        double hz = draw_scale(random, bands[i].low_hz, bands[i].high_hz);
        double q = draw_scale(random, 0.5, bands[i].most_q);
        equalizer_add(self, bands[i].shape, hz, q, random_uniform(random, -limit_db, limit_db));
    }
}

// One section per lane. Each works on the sample that the lane before it gave a step earlier, so
// the output lags by one step less than there are lanes.
typedef float Lanes __attribute__((vector_size(SECTIONS_PER_PASS * sizeof(float))));

static void apply_pass(const Equalizer *self, int first, float *samples, int count) {
    enum { LAG = SECTIONS_PER_PASS - 1 };
    const float bias = 1e-20f; // keeps a decaying state from turning denormal, which is slow
    float gain = 1;
    Lanes b1 = {0}, b2 = {0}, a1 = {0}, a2 = {0};
    for (int lane = 0; lane < SECTIONS_PER_PASS && first + lane < self->count; lane++) {
        gain *= self->sections[first + lane].gain;
        b1[lane] = self->sections[first + lane].b1;
        b2[lane] = self->sections[first + lane].b2;
        a1[lane] = self->sections[first + lane].a1;
        a2[lane] = self->sections[first + lane].a2;
    }
    Lanes out = {0}, state1 = {0}, state2 = {0};
    for (int i = 0; i < count + LAG; i++) {
        Lanes in = __builtin_shufflevector(out, out, 0, 0, 1, 2);
        in = __builtin_shufflevector(in, (Lanes){i < count ? samples[i] : 0}, 4, 1, 2, 3);
        out = in + state1;
        state1 = b1 * in + state2 - a1 * out;
        state2 = b2 * in + bias - a2 * out;
        if (i >= LAG)
            samples[i - LAG] = gain * out[LAG];
    }
}

void equalizer_apply(const Equalizer *self, float *samples, int count) {
    for (int first = 0; first < self->count; first += SECTIONS_PER_PASS)
        apply_pass(self, first, samples, count);
}
