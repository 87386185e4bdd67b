#include "kernel/stem.h"

#include "kernel/sigmoid.h"

// Sigmoids overlap one another only in a loop of their own, so a run of squares is convolved first.
enum { PIXELS = 4, RUN = 16 };

typedef struct {
    Vec z[PIXELS], linear[PIXELS];
} Square;

INLINE Square convolve(const float *corner, ptrdiff_t row_size, const float *weights) {
    Square square;
    UNROLL for (int pixel = 0; pixel < PIXELS; pixel++) {
        square.z[pixel] = load(weights + 2 * TAPS * PANEL);
        square.linear[pixel] = load(weights + (2 * TAPS + 1) * PANEL);
    }
    UNROLL for (int tap = 0; tap < TAPS; tap++, weights += 2 * PANEL) {
        UNROLL for (int pixel = 0; pixel < PIXELS; pixel++) {
            Vec value = splat(corner[(tap / 3 + pixel / 2) * row_size + tap % 3 + pixel % 2]);
            square.z[pixel] += value * load(weights);
            square.linear[pixel] += value * load(weights + PANEL);
        }
    }
    return square;
}

INLINE Vec pool(const Square *square, const bool approximate) {
    Vec sum = times_sigmoid(square->linear[0], square->z[0], approximate);
    UNROLL for (int pixel = 1; pixel < PIXELS; pixel++) sum +=
        times_sigmoid(square->linear[pixel], square->z[pixel], approximate);
    return sum * (1.0f / PIXELS);
}

INLINE void pooled_row_as(Stem stem, const float *padded, float *out, const bool approximate) {
    for (int first = 0; first < stem.bands / 2; first += RUN) {
        const int count = MIN(RUN, stem.bands / 2 - first);
        for (int c = 0; c < stem.channels; c += LANES) {
            Square run[RUN];
            for (int i = 0; i < count; i++)
                run[i] = convolve(padded + 2 * (first + i), stem.bands + 2, stem_column(&stem, c));
            for (int i = 0; i < count; i++)
                store(out + (first + i) * stem.channels + c, pool(&run[i], approximate));
        }
    }
}

static void pooled_row(const Stem *stem, const float *padded, float *out) {
    if (stem->approximate)
        pooled_row_as(*stem, padded, out, true);
    else
        pooled_row_as(*stem, padded, out, false);
}

const StemKernels VARIANT_NAME(stem_kernels) = {pooled_row};
