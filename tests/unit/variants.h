// Runs a check as one test per kernel variant, so that those this CPU lacks show as skipped.
#pragma once

#include "kernel/variant.h"
#include "unit.h"

typedef struct {
    void (*check)(void);
    Variant variant;
} VariantCheck;

static inline void run_in_variant(void **state) {
    const VariantCheck *test = *state;
    if (!variant_use(test->variant))
        skip();
    test->check();
    variant_use(variant_best());
}

#define IN_VARIANT(check, name, variant)                                                           \
    { #check " (" name ")", run_in_variant, NULL, NULL, (&(VariantCheck){check, variant}) }
#define IN_EVERY_VARIANT(check)                                                                    \
    IN_VARIANT(check, "portable", VARIANT_PORTABLE), IN_VARIANT(check, "avx2", VARIANT_AVX2),      \
        IN_VARIANT(check, "avx512", VARIANT_AVX512)
// For checks that multiply integers.
#ifdef __aarch64__
#define IN_EVERY_INTEGER_VARIANT(check)                                                            \
    IN_EVERY_VARIANT(check), IN_VARIANT(check, "dotprod", VARIANT_DOTPROD)
#else
#define IN_EVERY_INTEGER_VARIANT(check)                                                            \
    IN_EVERY_VARIANT(check), IN_VARIANT(check, "avx-vnni", VARIANT_AVX_VNNI),                      \
        IN_VARIANT(check, "avx512-vnni", VARIANT_AVX512_VNNI)
#endif
