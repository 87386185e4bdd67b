// The instructions behind each dtype (gemm.h), for *.simd.c files. Callers test HAS_BF16, HAS_INT16
// or HAS_INT8 first; the empty versions only let the shared bodies compile. In each add_*_products,
// the word `a` meets every lane of `b`.
//
// The integer dot products are in assembly, so that the rest of a file stays free of extensions
// that the CPU may lack. With the intrinsics, GCC also moves the sums out of their registers.
#pragma once

#include "kernel/gemm.h"
#include "kernel/vector.h"

enum { PANEL_VECTORS = PANEL / LANES };

#ifdef __AVX512BF16__
#define HAS_BF16 1

INLINE Vec add_bf16_products(Vec sum, float a, Vec b) {
    return _mm512_dpbf16_ps(sum, (__m512bh)_mm512_set1_ps(a), (__m512bh)b);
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
#define store_paired(to, value) ((void)0)
#define pair_lanes(first, second) ((void)(second), (first))
#endif

#if defined(X86)
#define HAS_INT16 1
#define HAS_INT8 1
#if LANES == 16
#define VNNI(instruction) instruction " %2, %1, %0"
#else
#define VNNI(instruction) "%{vex%} " instruction " %2, %1, %0"
#endif

INLINE IntVec rounded(Vec value) {
    return (IntVec)X86(cvtps_epi32)(value);
}

// As one statement, so that GCC holds a single product at a time: a tile leaves one register free.
INLINE Vec add_int16_products(Vec sum, float a, Vec b) {
    Vec products;
    __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
            : "+v"(sum), "=&v"(products)
            : "v"(X86(set1_ps)(a)), "v"(b));
    return sum;
}

INLINE Vec add_int16_dot_products(Vec sum, float a, Vec b) {
    __asm__(VNNI("vpdpwssd") : "+v"(sum) : "v"(X86(set1_ps)(a)), "v"(b));
    return sum;
}

// The bytes of `a` are unsigned, and those of `b` signed.
INLINE Vec add_int8_products(Vec sum, float a, Vec b) {
    __asm__(VNNI("vpdpbusd") : "+v"(sum) : "v"(X86(set1_ps)(a)), "v"(b));
    return sum;
}

// Rounds to int16, and so fills LANES / 2 floats.
INLINE void store_int16(float *to, Vec value) {
#if LANES == 16
    _mm256_storeu_si256((__m256i *)to, _mm512_cvtepi32_epi16((__m512i)rounded(value)));
#else
    const __m256i whole = (__m256i)rounded(value);
    _mm_storeu_si128((__m128i *)to, _mm_packs_epi32(_mm256_castsi256_si128(whole),
                                                    _mm256_extracti128_si256(whole, 1)));
#endif
}

// Rounds a panel's width of values to left-hand bytes, and so fills PANEL / 4 floats.
INLINE void store_bytes(float *to, const Vec values[PANEL_VECTORS]) {
#if LANES == 16
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8((__m512i)rounded(values[0])));
#else
    const __m256i words =
        _mm256_packs_epi32((__m256i)rounded(values[0]), (__m256i)rounded(values[1]));
    const __m128i bytes =
        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
#endif
}
#else
#define HAS_INT16 0
#define add_int16_products(sum, a, b) (sum)
#define add_int16_dot_products(sum, a, b) (sum)
#define store_int16(to, value) ((void)(value))
#endif

#if defined(__aarch64__)
#include <arm_neon.h>
#define HAS_INT8 1

INLINE IntVec rounded(Vec value) {
    return (IntVec)vcvtnq_s32_f32((float32x4_t)value);
}

// The bytes of both are signed.
INLINE Vec add_int8_products(Vec sum, float a, Vec b) {
    __asm__(
#ifndef __ARM_FEATURE_DOTPROD
        ".arch armv8.2-a+dotprod\n\t"
#endif
        "sdot %0.4s, %2.16b, %1.4b[0]"
        : "+w"(sum)
        : "w"(a), "w"(b));
    return sum;
}

INLINE void store_bytes(float *to, const Vec values[PANEL_VECTORS]) {
    const int16x8_t low = vuzp1q_s16((int16x8_t)rounded(values[0]), (int16x8_t)rounded(values[1]));
    const int16x8_t high = vuzp1q_s16((int16x8_t)rounded(values[2]), (int16x8_t)rounded(values[3]));
    vst1q_s8((int8_t *)to, vuzp1q_s8((int8x16_t)low, (int8x16_t)high));
}
#elif !defined(X86)
#define HAS_INT8 0
#define rounded(value) ((IntVec)(value))
#define add_int8_products(sum, a, b) (sum)
#define store_bytes(to, values) ((void)(values))
#endif

// Rounds each lane of `first` and of `second` into the halves of the same lane.
INLINE Vec int16_lanes(Vec first, Vec second) {
    return (Vec)(((BitsVec)rounded(first) & 0xffff) | (BitsVec)rounded(second) << 16);
}
