#include "kernel/training.h"

#include <math.h>

#include "kernel/vector.h"

// Runs BODY(at, lanes) over `count` floats. Whole vectors get a constant `lanes`.
#define FOR_VECTORS(count, BODY)                                                                   \
    do {                                                                                           \
        size_t at = 0;                                                                             \
        for (; at + LANES <= (count); at += LANES)                                                 \
            BODY(at, LANES);                                                                       \
        if (at < (count))                                                                          \
            BODY(at, (count)-at);                                                                  \
    } while (0)

INLINE Vec load_lanes(const float *from, size_t lanes) {
    if (lanes == LANES)
        return load(from);
    Vec value = {0};
    memcpy(&value, from, lanes * sizeof(float));
    return value;
}

INLINE void store_lanes(float *to, Vec value, size_t lanes) {
    if (lanes == LANES)
        store(to, value);
    else
        memcpy(to, &value, lanes * sizeof(float));
}

// 2^x for x <= 0: a Taylor series around the nearest integer.
INLINE Vec power_of_two(Vec x) {
    x = greater(x, splat(-100));
    IntVec whole = __builtin_convertvector(x - 0.5f, IntVec);
    Vec y = (x - __builtin_convertvector(whole, Vec)) * (float)M_LN2, sum = splat(1);
    UNROLL for (int n = 6; n > 0; n--) sum = 1 + sum * y * (1.0f / (float)n);
    return sum * (Vec)((whole + 127) << 23);
}

// log2 x for x > 0: the series of 2 atanh((m - 1) / (m + 1)), for the m nearest 1 with x = m 2^e.
INLINE Vec logarithm_of_two(Vec x) {
    IntVec exponent = ((IntVec)x - (IntVec)splat((float)M_SQRT1_2)) >> 23;
    Vec m = (Vec)((IntVec)x - exponent * (1 << 23)), s = (m - 1) / (m + 1), s2 = s * s;
    Vec series = s * (1 + s2 * (1.0f / 3 + s2 * (1.0f / 5 + s2 * (1.0f / 7))));
    return __builtin_convertvector(exponent, Vec) + series * (float)(2 / M_LN2);
}

// Relative to the louder of the two, which leaves one power to compute and nothing to overflow.
INLINE Vec mixed(Vec a, Vec b, float weight, float octave_db) {
    Vec loud = greater(a, b), loud_weight = choose(a > b, splat(weight), splat(1 - weight));
    Vec ratio = power_of_two((lesser(a, b) - loud) * (1 / octave_db));
    return loud + octave_db * logarithm_of_two(loud_weight + (1 - loud_weight) * ratio);
}

static void mix(const float *a, const float *b, size_t count, float weight, float octave_db,
                float *out) {
#define MIX(at, lanes)                                                                             \
    store_lanes(                                                                                   \
        out + (at),                                                                                \
        mixed(load_lanes(a + (at), lanes), load_lanes(b + (at), lanes), weight, octave_db), lanes)
    FOR_VECTORS(count, MIX);
}

INLINE void colour_lanes(const Colouring *colouring, const float *in, const float *noise,
                         float *out, size_t at, size_t lanes) {
    Vec x = load_lanes(in + at, lanes), floor = splat(colouring->floor_db);
    Vec moved = x + load_lanes(colouring->gains + at, lanes) +
                colouring->noise_db * load_lanes(noise + at, lanes);
    Vec limited = lesser(greater(moved, floor), splat(colouring->ceiling_db));
    store_lanes(out + at, choose(x > floor, limited, x), lanes);
}

static void colour(const Colouring *colouring, const float *in, const float *noise, size_t bands,
                   float *out) {
#define COLOUR(at, lanes) colour_lanes(colouring, in, noise, out, at, lanes)
    FOR_VECTORS(bands, COLOUR);
}

// Returns 0 in the lanes that stay finite, and NaN in the others.
INLINE Vec adam_lanes(const AdamStep *step, size_t at, size_t lanes) {
    Vec g = load_lanes(step->gradient + at, lanes);
    Vec mean = step->beta1 * load_lanes(step->mean + at, lanes) + (1 - step->beta1) * g;
    Vec square = step->beta2 * load_lanes(step->square + at, lanes) + (1 - step->beta2) * g * g;
    Vec value = step->shrink * load_lanes(step->values + at, lanes) -
                step->step_size * mean / (lane_roots(square * step->square_scale) + step->epsilon);
    Vec average = step->keep * load_lanes(step->average + at, lanes) + (1 - step->keep) * value;
    store_lanes(step->mean + at, mean, lanes);
    store_lanes(step->square + at, square, lanes);
    store_lanes(step->values + at, value, lanes);
    store_lanes(step->average + at, average, lanes);
    return (value + square) * 0;
}

static bool adam(const AdamStep *shared, size_t offset, size_t count) {
    const AdamStep step = *shared; // a copy, which the stores cannot alias
    Vec poison = {0};
#define ADAM(at, lanes) poison += adam_lanes(&step, offset + (at), lanes)
    FOR_VECTORS(count, ADAM);
    return lane_sum(poison) == 0;
}

// Returns the same as adam_lanes.
INLINE Vec descend_lanes(const PlainStep *step, size_t at, size_t lanes) {
    Vec value = step->shrink * load_lanes(step->values + at, lanes) -
                step->rate * load_lanes(step->direction + at, lanes);
    Vec average = step->keep * load_lanes(step->average + at, lanes) + (1 - step->keep) * value;
    store_lanes(step->values + at, value, lanes);
    store_lanes(step->average + at, average, lanes);
    return value * 0;
}

static bool descend(const PlainStep *shared, size_t offset, size_t count) {
    const PlainStep step = *shared;
    Vec poison = {0};
#define DESCEND(at, lanes) poison += descend_lanes(&step, offset + (at), lanes)
    FOR_VECTORS(count, DESCEND);
    return lane_sum(poison) == 0;
}

const TrainingKernels VARIANT_NAME(training_kernels) = {mix, colour, adam, descend};
