#include "kernel/variant.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/parse.h"

#if defined(__x86_64__)
#include <cpuid.h>

// Not every compiler's __builtin_cpu_supports knows it.
static bool has_avx_vnni(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && eax & bit_AVXVNNI;
}

static bool cpu_runs(Variant variant) {
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    switch (variant) {
    case VARIANT_AVX2:
        return avx2;
    case VARIANT_AVX_VNNI:
        return avx2 && has_avx_vnni();
    case VARIANT_AVX512:
        return avx512;
    case VARIANT_AVX512_VNNI:
        return avx512 && __builtin_cpu_supports("avx512vnni");
    default:
        return variant == VARIANT_PORTABLE;
    }
}
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

static bool cpu_runs(Variant variant) {
    return variant == VARIANT_PORTABLE ||
           (variant == VARIANT_DOTPROD && getauxval(AT_HWCAP) & HWCAP_ASIMDDP);
}
#elif defined(__ARM_FEATURE_DOTPROD)
static bool cpu_runs(Variant variant) {
    return variant <= VARIANT_DOTPROD;
}
#else
static bool cpu_runs(Variant variant) {
    return variant == VARIANT_PORTABLE;
}
#endif

static atomic_int chosen = -1;

Variant variant_best(void) {
    Variant variant = VARIANT_AVX512_VNNI;
    while (!cpu_runs(variant))
        variant--;
    return variant;
}

Variant variant_active(void) {
    if (chosen < 0)
        chosen = (int)variant_best();
    return (Variant)chosen;
}

bool variant_use(Variant variant) {
    if (!cpu_runs(variant))
        return false;
    chosen = (int)variant;
    return true;
}

bool variant_from_environment(Error *err) {
    const char *name = getenv("SEDPIPE_KERNEL");
    int variant;
    if (!name || !*name)
        return true;
    if (!parse_choice(name, VARIANT_CHOICES, &variant, err))
        return FAIL_IN(err, "SEDPIPE_KERNEL");
    return variant_use((Variant)variant) ||
           FAIL(err, "SEDPIPE_KERNEL: this CPU does not run %s", name);
}
