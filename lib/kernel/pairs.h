// Reduced precision for *.simd.c files. A "pair" is two bf16 values in the space of one float;
// one instruction multiplies both and adds them to an fp32 sum.
#pragma once

#include "kernel/vector.h"

#ifdef __AVX512BF16__
#define HAS_PAIRS 1

INLINE Vec add_pair_products(Vec sum, Vec a, Vec b) {
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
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
#define store_paired(to, value) ((void)0)
#define pair_lanes(first, second) ((void)(second), (first))
#endif
