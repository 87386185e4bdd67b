// Run-time choice among the instruction sets that each *.simd.c file is compiled for.
//
// Such a file defines one table of functions, `const Table VARIANT_NAME(name)`. Its header says
// DECLARE_VARIANTS(Table, name), and callers get the table from KERNELS(name).
#pragma once

#include "base/error.h"

#define VARIANT_CHOICES "portable|avx2|avx512"
typedef enum { VARIANT_PORTABLE, VARIANT_AVX2, VARIANT_AVX512 } Variant;

// The widest variant that this CPU runs; it runs all those before it too.
Variant variant_best(void);
// The best one, unless variant_use or variant_from_environment chose another.
Variant variant_active(void);
void variant_use(Variant variant);
// Obeys SEDPIPE_KERNEL. A main calls this before it starts threads.
bool variant_from_environment(Error *err);

#define VARIANT_JOIN_(name, variant) name##_##variant
#define VARIANT_JOIN(name, variant) VARIANT_JOIN_(name, variant)
#define VARIANT_NAME(name) VARIANT_JOIN(name, VARIANT)

#ifdef __x86_64__
#define DECLARE_VARIANTS(Table, name) extern const Table name##_portable, name##_avx2, name##_avx512
#define KERNELS(name)                                                                              \
    (variant_active() == VARIANT_AVX512 ? &name##_avx512                                           \
     : variant_active() == VARIANT_AVX2 ? &name##_avx2                                             \
                                        : &name##_portable)
#else
#define DECLARE_VARIANTS(Table, name) extern const Table name##_portable
#define KERNELS(name) (&name##_portable)
#endif
