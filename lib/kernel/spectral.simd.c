#include "kernel/spectral.h"

#include <float.h>
#include <math.h>

#include "kernel/logarithm.h"
#include "kernel/shuffle.h"

#define EVENS_REVERSED(i) (2 * LANES - 2 - 2 * (i))
#define ODDS_REVERSED(i) (2 * LANES - 1 - 2 * (i))
#define REAL_TWICE(i) ((i) & ~1)
#define IMAGINARY_TWICE(i) ((i) | 1)
#define PARTS_SWAPPED(i) ((i) ^ 1)
#define CONJUGATE_SIGN(i) ((i) % 2 ? -1.0f : 1.0f)

static const Vec conjugate = {EACH_LANE(CONJUGATE_SIGN)};

INLINE Vec complex_product(Vec a, Vec b) {
    return a * SHUFFLE(b, b, REAL_TWICE) -
           SHUFFLE(a, a, PARTS_SWAPPED) * (SHUFFLE(b, b, IMAGINARY_TWICE) * conjugate);
}

static void multiply(const float *a, const float *b, float *product, int count) {
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        store(product + i, load(a + i) * load(b + i));
    for (; i < count; i++)
        product[i] = a[i] * b[i];
}

static void multiply_complex(const float *a, bool conjugate_a, const float *b, float *product,
                             int count) {
    Vec signs = conjugate_a ? conjugate : splat(1);
    for (int i = 0; i < 2 * count; i += LANES)
        store(product + i, complex_product(load(a + i) * signs, load(b + i)));
}

static void merge_halves(float *values, const float *twiddles, int half, int count) {
    for (int i = 0; i < 2 * half; i += LANES) {
        Vec twiddle = load(twiddles + i);
        for (float *lower = values + i; lower < values + 2 * count; lower += 4 * half) {
            Vec even = load(lower), odd = complex_product(load(lower + 2 * half), twiddle);
            store(lower, even + odd);
            store(lower + 2 * half, even - odd);
        }
    }
}

static void unpack_power(const float *packed, const float *cosines, const float *sines, int count,
                         float *power, int bins) {
    for (int k = 0; k < bins; k += LANES) {
        const float *up = packed + 2 * k, *down = packed + 2 * (count - k - LANES + 1);
        Vec re = SHUFFLE(load(up), load(up + LANES), EVENS);
        Vec im = SHUFFLE(load(up), load(up + LANES), ODDS);
        Vec mirror_re = SHUFFLE(load(down), load(down + LANES), EVENS_REVERSED);
        Vec mirror_im = SHUFFLE(load(down), load(down + LANES), ODDS_REVERSED);
        Vec odd_re = im + mirror_im, odd_im = mirror_re - re;
        Vec cosine = load(cosines + k), sine = load(sines + k);
        Vec bin_re = re + mirror_re + odd_re * cosine + odd_im * sine;
        Vec bin_im = im - mirror_im + odd_im * cosine - odd_re * sine;
        store(power + k, 0.25f * (bin_re * bin_re + bin_im * bin_im));
    }
}

static void square_root(float *values, int count) {
    for (int i = 0; i < count; i += LANES)
        store(values + i, lane_roots(load(values + i)));
}

static void sum_bands(const float *bins, const BandSpan *spans, const float *weights, float *sums,
                      int band_count) {
    for (int band = 0; band < band_count; band += LANES) {
        Vec partial[2 * LANES - 1];
        UNROLL for (int lane = 0; lane < LANES; lane++) {
            BandSpan span = spans[band + lane];
            Vec sum = {0};
            for (int i = 0; i < span.count; i += LANES)
                sum += load(bins + span.first + i) * load(weights + i);
            partial[lane] = sum;
            weights += span.count;
        }
        // Each level of this tree halves the lanes per band, until its root holds all the totals.
        UNROLL for (int i = 0; i < LANES - 1; i++) partial[LANES + i] =
            SHUFFLE(partial[2 * i], partial[2 * i + 1], EVENS) +
            SHUFFLE(partial[2 * i], partial[2 * i + 1], ODDS);
        store(sums + band, partial[2 * LANES - 2]);
    }
}

static void decibels(float *values, int count, float factor, float floor_db, float ceiling_db) {
    for (int i = 0; i < count; i += LANES) {
        Vec value = greater(lesser(load(values + i), splat(FLT_MAX)), splat(FLT_MIN));
        Vec db = natural_log(value) * (factor * (float)M_LOG10E);
        store(values + i, greater(lesser(db, splat(ceiling_db)), splat(floor_db)));
    }
}

static void logarithms(float *values, int count, float epsilon, float offset, float scale) {
    for (int i = 0; i < count; i += LANES) {
        Vec value = lesser(load(values + i) + epsilon, splat(FLT_MAX));
        store(values + i, (natural_log(greater(value, splat(epsilon))) + offset) * scale);
    }
}

const SpectralKernels VARIANT_NAME(spectral_kernels) = {
    .lanes = LANES,
    .multiply = multiply,
    .multiply_complex = multiply_complex,
    .merge_halves = merge_halves,
    .unpack_power = unpack_power,
    .square_root = square_root,
    .sum_bands = sum_bands,
    .decibels = decibels,
    .logarithms = logarithms,
};
