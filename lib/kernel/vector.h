// The widest float vector of the instruction set being compiled for. For *.simd.c files only.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define X86(name) _mm512_##name
#define LANES 16
#define REGISTERS 32
#elif defined(__AVX2__)
#include <immintrin.h>
#define X86(name) _mm256_##name
#define LANES 8
#define REGISTERS 16
#elif defined(__aarch64__)
#define LANES 4
#define REGISTERS 32
#else
#define LANES 4
#define REGISTERS 16
#endif

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define UNROLL _Pragma("GCC unroll 16")

typedef float Vec __attribute__((vector_size(4 * LANES)));
typedef int32_t IntVec __attribute__((vector_size(4 * LANES)));
typedef uint32_t BitsVec __attribute__((vector_size(4 * LANES)));
typedef Vec UnalignedVec __attribute__((aligned(4)));

INLINE Vec load(const float *from) {
    return *(const UnalignedVec *)from;
}

INLINE void store(float *to, Vec value) {
    *(UnalignedVec *)to = value;
}

// Stores the first `count` lanes; `count` may be below 1 or above LANES.
#if defined(__AVX512F__)
INLINE void store_first(float *to, Vec value, int count) {
    _mm512_mask_storeu_ps(to, count >= LANES ? 0xffff : count > 0 ? (1 << count) - 1 : 0, value);
}
#else
static __attribute__((noinline, unused)) void store_few(float *to, Vec value, int count) {
    for (int lane = 0; lane < count; lane++)
        to[lane] = value[lane];
}

INLINE void store_first(float *to, Vec value, int count) {
    if (count >= LANES)
        store(to, value);
    else if (count > 0)
        store_few(to, value, count);
}
#endif

// Loads the first `count` lanes, at least one, and zeros for the rest.
INLINE Vec load_first(const float *from, int count) {
    if (count >= LANES)
        return load(from);
#if defined(__AVX512F__)
    return _mm512_maskz_loadu_ps((1 << count) - 1, from);
#else
    Vec value = {0};
    for (int lane = 0; lane < count; lane++)
        value[lane] = from[lane];
    return value;
#endif
}

INLINE Vec splat(float value) {
    return value - (Vec){0};
}

// Keeps the compiler from loading a value anew at each use.
INLINE Vec in_register(Vec value) {
#ifdef X86
    __asm__("" : "+v"(value));
#endif
    return value;
}

// `mask` comes from a comparison.
INLINE Vec choose(IntVec mask, Vec yes, Vec no) {
    return (Vec)((mask & (IntVec)yes) | (~mask & (IntVec)no));
}

// Both give `b` if either is NaN. Compilers do not find the x86 instructions by themselves.
INLINE Vec lesser(Vec a, Vec b) {
#ifdef X86
    return X86(min_ps)(a, b);
#else
    return choose(a < b, a, b);
#endif
}

INLINE Vec greater(Vec a, Vec b) {
#ifdef X86
    return X86(max_ps)(a, b);
#else
    return choose(a > b, a, b);
#endif
}

INLINE Vec lane_roots(Vec value) {
#ifdef X86
    return X86(sqrt_ps)(value);
#else
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = __builtin_sqrtf(value[lane]);
    return value;
#endif
}

INLINE Vec magnitude(Vec value) {
    return (Vec)((BitsVec)value & 0x7fffffff);
}

// Stores `first` + lane for each lane that is set in a comparison's mask, and returns their count.
// It may write all LANES.
INLINE int store_positions(int32_t *to, IntVec mask, int first) {
#ifdef __AVX512F__
    const IntVec lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const __mmask16 set = _mm512_movepi32_mask((__m512i)mask);
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(set, (__m512i)(lanes + first)));
    return __builtin_popcount(set);
#else
    int count = 0;
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        to[count] = first + lane;
        count -= mask[lane];
    }
    return count;
#endif
}

INLINE float lane_sum(Vec value) {
    float sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}
