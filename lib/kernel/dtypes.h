// The instructions behind each dtype (gemm.h), for *.simd.c files. Callers test HAS_BF16, which
// covers int8 too, or HAS_INT16 first; the empty versions only let the shared bodies compile.
#pragma once

#include "kernel/vector.h"

#ifdef __AVX512BF16__
#define HAS_BF16 1

INLINE Vec add_bf16_products(Vec sum, Vec a, Vec b) {
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}

// The bytes of `a` are unsigned and those of `b` signed. With the intrinsic, whose
// types need casts, GCC moves the sums out of their registers.
INLINE Vec add_int8_products(Vec sum, Vec a, Vec b) {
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
#define HAS_BF16 0
#define add_bf16_products(sum, a, b) (sum)
#define add_int8_products(sum, a, b) (sum)
#define store_bytes(to, value) ((void)0)
#define store_paired(to, value) ((void)0)
#define pair_lanes(first, second) ((void)(second), (first))
#endif

#if defined(__AVX2__) && !HAS_BF16
#define HAS_INT16 1

// As one statement, so that GCC holds a single product at a time: a tile leaves one register free.
INLINE Vec add_int16_products(Vec sum, Vec a, Vec b) {
    Vec gemm;
    __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+x"(sum), "=&x"(gemm) : "x"(a), "x"(b));
    return sum;
}

// Rounds to int16, and so fills LANES / 2 floats.
INLINE void store_int16(float *to, Vec value) {
    __m256i whole = _mm256_cvtps_epi32(value);
    _mm_storeu_si128((__m128i *)to, _mm_packs_epi32(_mm256_castsi256_si128(whole),
                                                    _mm256_extracti128_si256(whole, 1)));
}

// Rounds each lane of `first` and of `second` into the halves of the same lane.
INLINE Vec int16_lanes(Vec first, Vec second) {
    return (Vec)(((BitsVec)_mm256_cvtps_epi32(first) & 0xffff) | (BitsVec)_mm256_cvtps_epi32(second)
                                                                     << 16);
}
#else
#define HAS_INT16 0
#define add_int16_products(sum, a, b) (sum)
#define store_int16(to, value) ((void)(value))
#define int16_lanes(first, second) ((void)(second), (first))
#endif
