// The logistic function for *.simd.c files, within 2e-7.
#pragma once

#include "kernel/vector.h"

// 1 + exp(-x), as 1 + 2^whole * 2^fraction. The clamp keeps later products clear of denormals.
INLINE Vec sigmoid_denominator(Vec x) {
    const float rounder = 0x1.8p23f; // adding it leaves the nearest integer in the low bits
    Vec power = lesser(splat(50), greater(splat(-50), x * -1.44269504f));
    Vec rounded = power + rounder, fraction = power - (rounded - rounder);
    Vec series = 0.00132186725f * fraction + 0.00967169794f;
    series = series * fraction + 0.0555089295f;
    series = series * fraction + 0.24022238f;
    series = series * fraction + 0.693146856f;
    series = series * fraction + 1;
    return 1 + (Vec)((BitsVec)series + ((BitsVec)rounded << 23));
}

INLINE Vec sigmoid(Vec x) {
    return 1 / sigmoid_denominator(x);
}

INLINE Vec hyperbolic_tangent(Vec x) {
    return 2 / sigmoid_denominator(x + x) - 1;
}
