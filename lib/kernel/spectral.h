// The vector steps around the Fourier transform, from windowed samples to log-mel bands.
// Complex arrays interleave real and imaginary parts.
#pragma once

#include "kernel/variant.h"

// Counts said to be "padded" are rounded up to this many floats, which must be addressable.
enum { SPECTRAL_PAD = 16 };

// A band's weights cover bins first .. first + count - 1; count is a multiple of SPECTRAL_PAD.
typedef struct {
    int first, count;
} BandSpan;

typedef struct {
    int lanes;
    void (*multiply)(const float *a, const float *b, float *product, int count);
    // a * b, or conj(a) * b, over `count` complex values, padded.
    void (*multiply_complex)(const float *a, bool conjugate_a, const float *b, float *product,
                             int count);
    // Joins the transforms of the even and the odd samples, `half` complex values each and side
    // by side, into that of all samples; and so on through `count` values. `half` is a multiple of
    // SPECTRAL_PAD / 2.
    void (*merge_halves)(float *values, const float *twiddles, int half, int count);
    // `packed` is the transform of `count` pairs of real samples, taken as complex values, with its
    // first value repeated at the end and SPECTRAL_PAD complex values of room on both sides. Gives
    // the squared magnitudes of the real transform's first `bins` bins, padded.
    void (*unpack_power)(const float *packed, const float *cosines, const float *sines, int count,
                         float *power, int bins);
    void (*square_root)(float *values, int count); // padded
    // `weights` holds the spans' weights one after another. `band_count` is padded.
    void (*sum_bands)(const float *bins, const BandSpan *spans, const float *weights, float *sums,
                      int band_count);
    // factor * log10(value) within [floor_db, ceiling_db]; NaN gives the ceiling. Padded.
    void (*decibels)(float *values, int count, float factor, float floor_db, float ceiling_db);
    // (ln(value + epsilon) + offset) * scale; NaN counts as the largest float. Padded.
    void (*logarithms)(float *values, int count, float epsilon, float offset, float scale);
} SpectralKernels;

DECLARE_VARIANTS(SpectralKernels, spectral_kernels);
