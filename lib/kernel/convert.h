// From fp32 to the operands of a GEMM: weights into panels once, and values before each product.
#pragma once

#include "kernel/gemm.h"

// PANEL columns of a right-hand matrix, each [channels][taps] and contiguous, as weights are
// stored.
typedef struct {
    const float *values[PANEL]; // NULL is all zeros
    float scales[PANEL];
    int channels, taps;
    const int *tap_places; // [taps]: where each tap goes; NULL keeps their order
} Columns;

// Integer q stands for q times `scale`, or in int8 for q - `zero` times that.
typedef struct {
    Dtype dtype;
    float scale;
    int zero;
} Quantisation;

typedef struct {
    // Writes the scaled columns as floats, to panel [taps][channels][PANEL].
    void (*gather)(const Columns *columns, float *panel);
    // Fills one panel of integers, at to->values, from floats [to->depth][PANEL].
    void (*pack_integers)(const float *from, const Packed *to);
    // [count] to [count / 2] pairs of bf16; `count` is a multiple of PANEL.
    void (*pair_columns)(const float *from, size_t count, float *to);
    // [rows][width] to [(rows + 1) / 2][width] such pairs; `width` is a multiple of PANEL.
    void (*pair_rows)(const float *from, int rows, int width, float *to);
    // The largest magnitude, but above 0; `count` is a multiple of PANEL.
    float (*largest)(const float *from, size_t count);
    // [rows][width], or zeros if `from` is NULL, to rows that start `stride` words apart. `width`
    // is a multiple of PANEL. fp32 is copied.
    void (*quantise)(const float *from, int rows, size_t width, Quantisation as, float *to,
                     size_t stride);
} ConvertKernels;

DECLARE_VARIANTS(ConvertKernels, convert_kernels);

// For left-hand values of `packed`, of which none has a magnitude above `largest`.
static inline Quantisation quantisation_for(const Packed *packed, float largest) {
    const float levels = packed->dtype == DTYPE_INT16 ? INT16_MAX
                         : packed->bound > 0          ? UINT8_MAX
                                                      : INT8_MAX;
    return (Quantisation){packed->dtype, largest / levels, zero_byte(packed)};
}
