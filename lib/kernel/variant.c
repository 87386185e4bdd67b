#include "kernel/variant.h"

#include <stdlib.h>

#include "base/parse.h"

static int chosen = -1;

Variant variant_best(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return VARIANT_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return VARIANT_AVX2;
#endif
    return VARIANT_PORTABLE;
}

Variant variant_active(void) {
    return chosen < 0 ? variant_best() : (Variant)chosen;
}

void variant_use(Variant variant) {
    chosen = (int)variant;
}

bool variant_from_environment(Error *err) {
    const char *name = getenv("SEDPIPE_KERNEL");
    int variant;
    if (!name || !*name)
        return true;
    if (!parse_choice(name, VARIANT_CHOICES, &variant, err))
        return FAIL_IN(err, "SEDPIPE_KERNEL");
    if (variant > (int)variant_best())
        return FAIL(err, "SEDPIPE_KERNEL: this CPU does not run %s", name);
    variant_use((Variant)variant);
    return true;
}
