// The logistic function for *.simd.c files: within 2e-7, or 5e-4 if `rough`, which suits bf16.
#pragma once

#include <stdbool.h>

#include "kernel/vector.h"

// 2^x for x between -0.5 and 0.5, by polynomials fitted for the least relative error.
INLINE Vec small_power_of_two(Vec x, const bool rough) {
    if (rough)
        return (0.2402f * x + 0.7029f) * x + 1;
    Vec series = 0.00132186725f * x + 0.00967169794f;
    series = series * x + 0.0555089295f;
    series = series * x + 0.24022238f;
    series = series * x + 0.693146856f;
    return series * x + 1;
}

// 1 + exp(-x). It is capped, so that later products stay clear of denormals.
INLINE Vec sigmoid_denominator(Vec x, const bool rough) {
    Vec power = lesser(splat(50), x * -1.44269504f);
#ifdef __AVX512DQ__
    Vec fraction = _mm512_reduce_ps(power, _MM_FROUND_TO_NEAREST_INT);
    return 1 + (Vec)_mm512_scalef_ps(small_power_of_two(fraction, rough), power - fraction);
#else
    const float rounder = 0x1.8p23f; // adding it leaves the nearest integer in the low bits
    power = greater(splat(-50), power);
    Vec rounded = power + rounder, fraction = power - (rounded - rounder);
    return 1 + (Vec)((BitsVec)small_power_of_two(fraction, rough) + ((BitsVec)rounded << 23));
#endif
}

// factor * sigmoid(x)
INLINE Vec times_sigmoid(Vec factor, Vec x, const bool rough) {
#ifdef __AVX512F__
    if (rough)
        return factor * (Vec)_mm512_rcp14_ps(sigmoid_denominator(x, rough));
#endif
    return factor / sigmoid_denominator(x, rough);
}

INLINE Vec sigmoid(Vec x) {
    return times_sigmoid(splat(1), x, false);
}

INLINE Vec hyperbolic_tangent(Vec x) {
    return times_sigmoid(splat(2), x + x, false) - 1;
}
