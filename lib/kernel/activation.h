// Activation, dropout and average pooling in one pass over [rows][bands][channels].
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernel/variant.h"

// A value is kept if the hash of its counter is at least `threshold`, so a mask is never stored.
// The counters run from `first`. A threshold of 0 turns dropout off.
typedef struct {
    uint32_t first, threshold;
    float scale; // of the kept values
} Dropout;

static inline Dropout dropout_mask(double share, uint64_t key) {
    return (Dropout){(uint32_t)key, (uint32_t)(share * 0x1p32), (float)(1 / (1 - share))};
}

typedef struct {
    int rows, bands, channels; // channels in multiples of 16
    int pool_time, pool_bands; // 1 or 2; a remainder is dropped
    const float *x;
    const float *linear; // the gate gives linear * sigmoid(x); NULL for max(x, 0)
    Dropout dropout;
    bool approximate; // the sigmoid need only be as good as bf16
} Activation;

typedef struct {
    void (*forward)(const Activation *activation, float *out);
    // Sets both gradients; `linear_gradient` only for a gate. It may overwrite activation->linear.
    void (*backward)(const Activation *activation, const float *out_gradient, float *x_gradient,
                     float *linear_gradient);
    // out = (or +=) in * mask, over any count.
    void (*drop)(Dropout dropout, const float *in, size_t count, bool add, float *out);
} ActivationKernels;

DECLARE_VARIANTS(ActivationKernels, activation_kernels);
