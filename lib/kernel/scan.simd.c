#include "kernel/scan.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "kernel/vector.h"

static uint64_t hash(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

// An exponent of all ones carries into the sign.
static bool all_finite(const float *values, size_t count) {
    BitsVec carries = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        carries |= (BitsVec)magnitude(load(values + i)) + (1u << 23);
    if (i < count)
        carries |= (BitsVec)magnitude(load_first(values + i, (int)(count - i))) + (1u << 23);
    uint32_t any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= carries[lane];
    return !(any >> 31);
}

const ScanKernels VARIANT_NAME(scan_kernels) = {hash, all_finite};
