// The logistic function for *.simd.c files: within 2e-7, or 5e-4 if `approximate`, which suits
// bf16.
#pragma once

#include <stdbool.h>

#include "kernel/vector.h"

// The sigmoid divides anyway, so a ratio costs it less than a polynomial that is as exact.
typedef struct {
    Vec top, bottom;
} Ratio;

// 2^x for x between -0.5 and 0.5, fitted for the least relative error.
INLINE Ratio small_power_of_two(Vec x, const bool approximate) {
    if (approximate)
        return (Ratio){(0.2402f * x + 0.7029f) * x + 1, splat(1)};
    Vec even = x * x + 25.0391067f;
    return (Ratio){even + 8.67783884f * x, even - 8.67783884f * x};
}

// exp(-x). It is capped, so that later products stay clear of denormals.
INLINE Ratio falling_exponential(Vec x, const bool approximate) {
    Vec power = lesser(splat(50), x * -1.44269504f);
#ifdef __AVX512DQ__
    Vec fraction = _mm512_reduce_ps(power, _MM_FROUND_TO_NEAREST_INT);
    Ratio ratio = small_power_of_two(fraction, approximate);
    ratio.top = _mm512_scalef_ps(ratio.top, power - fraction);
#else
    const float rounder = 0x1.8p23f; // adding it leaves the nearest integer in the low bits
    power = greater(splat(-50), power);
    Vec rounded = power + rounder;
    Ratio ratio = small_power_of_two(power - (rounded - rounder), approximate);
    ratio.top = (Vec)((BitsVec)ratio.top + ((BitsVec)rounded << 23));
#endif
    return ratio;
}

// factor * sigmoid(x)
INLINE Vec times_sigmoid(Vec factor, Vec x, const bool approximate) {
    Ratio falling = falling_exponential(x, approximate);
#ifdef __AVX512F__
    if (approximate)
        return factor * (Vec)_mm512_rcp14_ps(1 + falling.top);
#endif
    return factor * falling.bottom / (falling.bottom + falling.top);
}

INLINE Vec sigmoid(Vec x) {
    return times_sigmoid(splat(1), x, false);
}

INLINE Vec hyperbolic_tangent(Vec x) {
    return times_sigmoid(splat(2), x + x, false) - 1;
}
