// Run-time choice among the instruction sets that each *.simd.c file is compiled for.
//
// Such a file defines one table of functions, `const Table VARIANT_NAME(name)`. Its header says
// DECLARE_VARIANTS(Table, name), and callers get the table from KERNELS(name). A variant with
// dot-product instructions shares the tables of the one before it: only the GEMM has use for them.
#pragma once

#include "base/error.h"

#define VARIANT_CHOICES "portable|dotprod|avx2|avx-vnni|avx512|avx512-vnni"
typedef enum {
    VARIANT_PORTABLE,
    VARIANT_DOTPROD, // of ARMv8.2
    VARIANT_AVX2,
    VARIANT_AVX_VNNI,
    VARIANT_AVX512,
    VARIANT_AVX512_VNNI,
} Variant;

// The last variant that this CPU runs.
Variant variant_best(void);
// The best one, unless variant_use or variant_from_environment chose another.
Variant variant_active(void);
// False, and nothing changes, if this CPU does not run it.
bool variant_use(Variant variant);
// Obeys SEDPIPE_KERNEL. A main calls this before it starts threads.
bool variant_from_environment(Error *err);

static inline bool variant_has_dot_products(Variant variant) {
    return variant == VARIANT_DOTPROD || variant == VARIANT_AVX_VNNI ||
           variant == VARIANT_AVX512_VNNI;
}

#define VARIANT_JOIN_(name, variant) name##_##variant
#define VARIANT_JOIN(name, variant) VARIANT_JOIN_(name, variant)
#define VARIANT_NAME(name) VARIANT_JOIN(name, VARIANT)

#ifdef __x86_64__
#define DECLARE_VARIANTS(Table, name) extern const Table name##_portable, name##_avx2, name##_avx512
#define KERNELS(name)                                                                              \
    (variant_active() >= VARIANT_AVX512 ? &name##_avx512                                           \
     : variant_active() >= VARIANT_AVX2 ? &name##_avx2                                             \
                                        : &name##_portable)
#else
#define DECLARE_VARIANTS(Table, name) extern const Table name##_portable
#define KERNELS(name) (&name##_portable)
#endif
