// Reduced precision for *.simd.c files. A "pair" is two bf16 values in the space of one float;
// one instruction multiplies both and adds them to an fp32 sum. A "quad" is four bytes likewise,
// with an int32 sum.
#pragma once

#include "kernel/vector.h"

#ifdef __AVX512BF16__
#define HAS_PAIRS 1

INLINE Vec add_pair_products(Vec sum, Vec a, Vec b) {
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}

// The bytes of `a` are unsigned and those of `b` signed. With the intrinsic, whose
// types need casts, GCC moves the sums out of their registers.
INLINE Vec add_quad_products(Vec sum, Vec a, Vec b) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

// Rounds values from 0 to 255 to bytes, and so fills LANES / 4 floats.
INLINE void store_bytes(float *to, Vec value) {
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(value)));
}

// Pairs neighbouring lanes, and so fills LANES / 2 floats.
INLINE void store_paired(float *to, Vec value) {
    _mm256_storeu_si256((__m256i *)to, (__m256i)_mm512_cvtneps_pbh(value));
}

// Pairs each lane of `first` with the same lane of `second`.
INLINE Vec pair_lanes(Vec first, Vec second) {
    const BitsVec lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (Vec)_mm512_permutexvar_epi16((__m512i)(lanes | (lanes + LANES) << 16),
                                         (__m512i)_mm512_cvtne2ps_pbh(second, first));
}
#else
// Callers test HAS_PAIRS first; these only let the shared bodies compile.
#define HAS_PAIRS 0
#define add_pair_products(sum, a, b) (sum)
#define add_quad_products(sum, a, b) (sum)
#define store_paired(to, value) ((void)0)
#define pair_lanes(first, second) ((void)(second), (first))
#endif
