// Passes over a whole model file. At the widest vectors they take a third of the library's time.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernel/variant.h"

typedef struct {
    uint64_t (*hash)(const void *bytes, size_t size, uint64_t seed); // XXH3-64
    bool (*all_finite)(const float *values, size_t count);
} ScanKernels;

DECLARE_VARIANTS(ScanKernels, scan_kernels);
