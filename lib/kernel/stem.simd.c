#include "kernel/stem.h"

#include "kernel/sigmoid.h"

// Sigmoids overlap one another only in a loop of their own, so a run of squares is convolved first.
enum { PIXELS = 4, RUN = 16 };

// The transformed inputs of a run of squares; those of square i are at 2 i.
typedef struct {
    float values[STEM_POSITIONS][2 * RUN];
} Inputs;

INLINE void input_line(const Vec d[STEM_SIDE], Vec *out, const int step) {
    out[0] = d[0] - d[2];
    out[step] = d[1] + d[2];
    out[2 * step] = d[2] - d[1];
    out[3 * step] = d[3] - d[1];
}

// Transforms the tiles at every band, which is cheaper than picking out every second one.
INLINE void transform_run(const float *corner, size_t row_size, Inputs *inputs) {
    for (int band = 0; band < 2 * RUN; band += LANES) {
        Vec half[STEM_SIDE][STEM_SIDE], line[STEM_SIDE];
        UNROLL for (int j = 0; j < STEM_SIDE; j++) {
            UNROLL for (int i = 0; i < STEM_SIDE; i++) line[i] =
                load(corner + i * row_size + band + j);
            input_line(line, &half[0][0] + j, STEM_SIDE);
        }
        UNROLL for (int i = 0; i < STEM_SIDE; i++) {
            input_line(half[i], line, 1);
            UNROLL for (int j = 0; j < STEM_SIDE; j++)
                store(inputs->values[i * STEM_SIDE + j] + band, line[j]);
        }
    }
}

typedef struct {
    Vec left, right;
} Pair;

// The products of one line of positions, transformed across the bands, plus `start` if that is
// given.
INLINE Pair line_products(const Inputs *inputs, int square, const float *weights, const int line,
                          const float *start) {
    Vec v[STEM_SIDE], u[STEM_SIDE];
    UNROLL for (int j = 0; j < STEM_SIDE; j++) {
        v[j] = splat(inputs->values[line * STEM_SIDE + j][2 * square]);
        u[j] = load(weights + (line * STEM_SIDE + j) * 2 * PANEL);
    }
    const Vec shared = start ? load(start) + v[1] * u[1] : v[1] * u[1];
    return (Pair){shared + v[2] * u[2] + v[0] * u[0], shared - v[2] * u[2] + v[3] * u[3]};
}

// Filters without the next row have only zeros in their last line.
INLINE void convolve(const Inputs *inputs, int square, const float *weights, Vec out[PIXELS],
                     const bool causal) {
    const Pair a = line_products(inputs, square, weights, 1, weights + STEM_POSITIONS * 2 * PANEL);
    const Pair b = line_products(inputs, square, weights, 2, NULL);
    const Pair top = line_products(inputs, square, weights, 0, NULL);
    out[0] = a.left + b.left + top.left;
    out[1] = a.right + b.right + top.right;
    Pair bottom = {a.left - b.left, a.right - b.right};
    if (!causal) {
        const Pair last = line_products(inputs, square, weights, 3, NULL);
        bottom = (Pair){bottom.left + last.left, bottom.right + last.right};
    }
    out[2] = bottom.left;
    out[3] = bottom.right;
}

INLINE Vec pool(const Vec z[PIXELS], const Vec linear[PIXELS], const bool approximate) {
    Vec sum = times_sigmoid(linear[0], z[0], approximate);
    UNROLL for (int pixel = 1; pixel < PIXELS; pixel++) sum +=
        times_sigmoid(linear[pixel], z[pixel], approximate);
    return sum;
}

static void convolve_run(const Inputs *inputs, int count, const float *restrict weights,
                         Vec out[restrict RUN][PIXELS], bool causal) {
    for (int i = 0; causal && i < count; i++)
        convolve(inputs, i, weights, out[i], true);
    for (int i = 0; !causal && i < count; i++)
        convolve(inputs, i, weights, out[i], false);
}

INLINE void pooled_row_as(Stem stem, const float *padded, float *out, const bool approximate) {
    for (int first = 0; first < stem.bands / 2; first += RUN) {
        const int count = MIN(RUN, stem.bands / 2 - first);
        Inputs inputs;
        transform_run(padded + 2 * first, stem_padded_bands(stem.bands), &inputs);
        for (int c = 0; c < stem.channels; c += LANES) {
            Vec z[RUN][PIXELS], linear[RUN][PIXELS];
            convolve_run(&inputs, count, stem_column(&stem, c), z, stem.missing_rows);
            convolve_run(&inputs, count, stem_column(&stem, c) + PANEL, linear, stem.missing_rows);
            for (int i = 0; i < count; i++)
                store(out + (first + i) * stem.channels + c, pool(z[i], linear[i], approximate));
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
