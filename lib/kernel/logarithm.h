// The natural logarithm for *.simd.c files.
#pragma once

#include <math.h>

#include "kernel/vector.h"

// For x > 0: the series of 2 atanh((m - 1) / (m + 1)), for the m nearest 1 with x = m 2^e.
INLINE Vec natural_log(Vec x) {
    IntVec exponent = ((IntVec)x - (IntVec)splat((float)M_SQRT1_2)) >> 23;
    Vec mantissa = (Vec)((IntVec)x - exponent * (1 << 23));
    Vec z = (mantissa - 1) / (mantissa + 1), z2 = z * z;
    return __builtin_convertvector(exponent, Vec) * (float)M_LN2 +
           z * (2 + z2 * (2.0f / 3 + z2 * (2.0f / 5 + z2 * (2.0f / 7))));
}
