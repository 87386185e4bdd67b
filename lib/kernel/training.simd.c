#include "kernel/training.h"

#include <math.h>

#include "kernel/logarithm.h"
#include "kernel/sigmoid.h"

// Runs BODY(at, lanes) over `count` floats. Whole vectors get a constant `lanes`.
#define FOR_VECTORS(count, BODY)                                                                   \
    do {                                                                                           \
        size_t at = 0;                                                                             \
        for (; at + LANES <= (count); at += LANES)                                                 \
            BODY(at, LANES);                                                                       \
        if (at < (count))                                                                          \
            BODY(at, (int)((count)-at));                                                           \
    } while (0)

// Relative to the louder of the two, which leaves one power to compute and nothing to overflow.
INLINE Vec mixed(Vec a, Vec b, float weight, float octave_db) {
    const float neper_db = octave_db * (float)M_LOG2E;
    Vec loud = greater(a, b), loud_weight = choose(a > b, splat(weight), splat(1 - weight));
    Ratio quiet = falling_exponential((loud - lesser(a, b)) * (1 / neper_db), false);
    return loud +
           neper_db * natural_log(loud_weight + (1 - loud_weight) * quiet.top / quiet.bottom);
}

static void mix(const float *a, const float *b, size_t count, float weight, float octave_db,
                float *out) {
#define MIX(at, lanes)                                                                             \
    store_first(                                                                                   \
        out + (at),                                                                                \
        mixed(load_first(a + (at), lanes), load_first(b + (at), lanes), weight, octave_db), lanes)
    FOR_VECTORS(count, MIX);
}

INLINE void colour_lanes(const Colouring *colouring, const float *in, const float *noise,
                         float *out, size_t at, int lanes) {
    Vec x = load_first(in + at, lanes), floor = splat(colouring->floor_db);
    Vec moved = x + load_first(colouring->gains + at, lanes) +
                colouring->noise_db * load_first(noise + at, lanes);
    Vec limited = lesser(greater(moved, floor), splat(colouring->ceiling_db));
    store_first(out + at, choose(x > floor, limited, x), lanes);
}

static void colour(const Colouring *colouring, const float *in, const float *noise, size_t bands,
                   float *out) {
#define COLOUR(at, lanes) colour_lanes(colouring, in, noise, out, at, lanes)
    FOR_VECTORS(bands, COLOUR);
}

// Returns 0 in the lanes that stay finite, and NaN in the others.
INLINE Vec adam_lanes(const AdamStep *step, size_t at, int lanes) {
    Vec g = load_first(step->gradient + at, lanes);
    Vec mean = step->beta1 * load_first(step->mean + at, lanes) + (1 - step->beta1) * g;
    Vec square = step->beta2 * load_first(step->square + at, lanes) + (1 - step->beta2) * g * g;
    Vec value = step->shrink * load_first(step->values + at, lanes) -
                step->step_size * mean / (lane_roots(square * step->square_scale) + step->epsilon);
    Vec average = step->keep * load_first(step->average + at, lanes) + (1 - step->keep) * value;
    store_first(step->mean + at, mean, lanes);
    store_first(step->square + at, square, lanes);
    store_first(step->values + at, value, lanes);
    store_first(step->average + at, average, lanes);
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
INLINE Vec descend_lanes(const PlainStep *step, size_t at, int lanes) {
    Vec value = step->shrink * load_first(step->values + at, lanes) -
                step->rate * load_first(step->direction + at, lanes);
    Vec average = step->keep * load_first(step->average + at, lanes) + (1 - step->keep) * value;
    store_first(step->values + at, value, lanes);
    store_first(step->average + at, average, lanes);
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
