#include "learn/augment.h"

#include <math.h>

#include "base/memory.h"

enum { COLOUR_TERMS = 3 };
static const double MAX_LEVEL = 300; // dB; keeps absurd features finite

// Log-mel values to amplitudes in units of digital silence's, and back.
typedef struct {
    float silence, per_neper;
} Scale;

static Scale scale_of(const FrontEnd *front_end) {
    return (Scale){frontend_silence(front_end),
                   (float)(frontend_value_per_db(front_end) * 20 / M_LN10)};
}

static double to_amplitude(Scale scale, float value) {
    const float nepers = (value - scale.silence) / scale.per_neper;
    return expf(MIN(MAX(nepers, 0), (float)(MAX_LEVEL * M_LN10 / 20))) - 1;
}

static float to_value(Scale scale, double amplitude) {
    return scale.silence + scale.per_neper * logf((float)amplitude + 1);
}

static double from_db(double db) {
    return exp(db * M_LN10 / 20);
}

float frame_level(const FrontEnd *front_end, const float *frame) {
    const Scale scale = scale_of(front_end);
    double power = 0;
    for (int band = 0; band < front_end->bands; band++) {
        const double amplitude = to_amplitude(scale, frame[band]);
        power += amplitude * amplitude;
    }
    return (float)(10 * log10(1 + power / front_end->bands));
}

// A smooth curve of gains over the bands: a slope and a few cosines, all in dB.
typedef struct {
    double level, slope, terms[COLOUR_TERMS];
} Colour;

static double gain_at(const Colour *colour, int band, int bands) {
    const double place = (double)band / bands;
    double db = colour->level + colour->slope * place;
    for (int k = 0; k < COLOUR_TERMS; k++)
        db += colour->terms[k] * cos(M_PI * (k + 1) * place);
    return from_db(db);
}

static Colour draw_colour(Random *random, double level, double slope, double ripple, int bands) {
    Colour colour = {.slope = slope};
    for (int k = 0; k < COLOUR_TERMS; k++)
        colour.terms[k] = random_normal(random) * ripple / (k + 1);
    double power = 0;
    for (int band = 0; band < bands; band++)
        power += pow(gain_at(&colour, band, bands), 2);
    colour.level = level - 10 * log10(power / bands);
    return colour;
}

// Multiplies the sound by `filter`, if there is one, and adds noise.
static void add_noise(const FrontEnd *front_end, const Colour *filter, double level, Random *random,
                      int frames, float *logmel) {
    const Scale scale = scale_of(front_end);
    const int bands = front_end->bands;
    const Colour noise = draw_colour(random, level, random_uniform(random, -30, 0), 8, bands);
    for (int band = 0; band < bands; band++) {
        const double gain = filter ? gain_at(filter, band, bands) : 0;
        const double mean = gain_at(&noise, band, bands);
        // Higher bands are wider, so noise wavers less in them.
        const double spread = 0.75 - 0.5 * band / bands;
        for (float *value = logmel + band; value < logmel + (size_t)frames * bands;
             value += bands) {
            const double sound = filter ? gain * to_amplitude(scale, *value) : 0;
            const double hiss = mean * (1 + spread * random_uniform(random, -1, 1));
            *value = to_value(scale, sqrt(sound * sound + hiss * hiss));
        }
    }
}

void make_noise(const FrontEnd *front_end, double level, Random random, int frames, float *logmel) {
    add_noise(front_end, NULL, level, &random, frames, logmel);
}

// Each band takes the value from `shift` bands away, in place.
static void shift_bands(float *frame, int bands, double shift) {
    for (int i = 0; i < bands; i++) {
        const int band = shift > 0 ? i : bands - 1 - i;
        const double place = fmin(fmax(band + shift, 0), bands - 1);
        const int below = (int)place, above = MIN(below + 1, bands - 1);
        frame[band] = frame[below] + (float)(place - below) * (frame[above] - frame[below]);
    }
}

void augment(const FrontEnd *front_end, double peak, Random random, int frames, float *logmel) {
    const int bands = front_end->bands;
    const double shift = random_uniform(&random, -1, 1) * bands / 40;
    for (int frame = 0; frame < frames; frame++)
        shift_bands(logmel + (size_t)frame * bands, bands, shift);
    const double gain = random_uniform(&random, -12, 4);
    const Colour filter = draw_colour(&random, gain, 0, 4, bands);
    const double level = peak + gain - random_uniform(&random, 15, 40);
    add_noise(front_end, &filter, level, &random, frames, logmel);
}
