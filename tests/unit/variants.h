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
    if (test->variant > variant_best())
        skip();
    variant_use(test->variant);
    test->check();
    variant_use(variant_best());
}

#define IN_VARIANT(check, name, variant)                                                           \
    { #check " (" name ")", run_in_variant, NULL, NULL, (&(VariantCheck){check, variant}) }
#define IN_EVERY_VARIANT(check)                                                                    \
    IN_VARIANT(check, "portable", VARIANT_PORTABLE), IN_VARIANT(check, "avx2", VARIANT_AVX2),      \
        IN_VARIANT(check, "avx512", VARIANT_AVX512)
