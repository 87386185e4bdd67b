// The register-tiled matrix product (GEMM) inside the fused layers, in fp32 or at reduced
// precision.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"
#include "kernel/variant.h"

enum {
    PANEL = 16,      // columns come in panels of this many
    SPARSE_ROWS = 6, // rows that skip their common zeros together
};

// What a 32-bit word holds, along the depth. One instruction multiplies a whole word.
typedef enum {
    DTYPE_FP32,
    DTYPE_BF16,  // two bf16, summed in fp32
    DTYPE_INT16, // two int16, summed in int32
    DTYPE_INT8,  // four int8, likewise
} Dtype;

// Whether this CPU and the active variant multiply this dtype.
bool dtype_supported(Dtype dtype);

static inline int word_count(Dtype dtype, int values) {
    return values / (dtype == DTYPE_FP32 ? 1 : dtype == DTYPE_INT8 ? 4 : 2);
}

static inline bool dtype_is_integer(Dtype dtype) {
    return dtype == DTYPE_INT16 || dtype == DTYPE_INT8;
}

// What 1 stands for in a column of int16, from the sum and the largest of its magnitudes. The
// integers' magnitudes then add up to less than 2^16, so that no product overflows its int32.
static inline float int16_scale(float sum, float largest) {
    return MAX(MAX(0.55f * sum, largest), 1e-30f) / INT16_MAX;
}

// c [rows][columns] = a [rows][depth] times b [depth][columns], + bias or + c
typedef struct {
    int rows, columns, depth;
    const float *a; // (i, k) is at i * a_row + k * a_step
    ptrdiff_t a_row, a_step;
    const float *b; // (k, j) is at k * b_row + j / PANEL * b_panel + j % PANEL
    ptrdiff_t b_row, b_panel;
    float *c;
    ptrdiff_t c_row;
    const float *bias; // [columns] or NULL
    bool add;
    bool clip; // c is clipped to low .. high
    float low, high;
    int spare;           // the last columns, fewer than PANEL, that c lacks; not with `add`
    bool from_the_right; // the order of the columns' tiles, which matters only to the cache
    Dtype dtype;         // of a and b; the depth counts words

    // Optional, in fp32 with a Packed b, from find_nonzero: for every SPARSE_ROWS rows of a, a
    // count and then each k at which one of them is not 0. After a ReLU that spares a fifth of the
    // work.
    const int32_t *nonzero;

    // An integer stands for itself times a scale.
    float a_scale;
    const float *a_scales; // [rows], in its place; or NULL
    // A row laid out as b's. In int8, each PANEL further on holds what one part of the depth adds
    // to the sums if a is all zeros, negated; see Packed.in_thirds.
    const float *b_scales;
    int first_part, end_part; // those that the product covers
} Gemm;

// Of floats, with all three matrices dense.
static inline Gemm plain_gemm(int rows, int depth, int columns, const float *a, const float *b,
                              float *c) {
    return (Gemm){.rows = rows,
                  .columns = columns,
                  .depth = depth,
                  .a = a,
                  .a_row = depth,
                  .a_step = 1,
                  .b = b,
                  .b_row = columns,
                  .b_panel = PANEL,
                  .c = c,
                  .c_row = columns};
}

// Reads `a` as [depth][rows].
static inline void transpose_a(Gemm *gemm) {
    gemm->a_row = 1;
    gemm->a_step = gemm->rows;
}

// The same product, with b read from its end.
static inline void gemm_reverse(Gemm *gemm) {
    gemm->a += (gemm->depth - 1) * gemm->a_step;
    gemm->b += (gemm->depth - 1) * gemm->b_row;
    gemm->a_step = -gemm->a_step;
    gemm->b_row = -gemm->b_row;
    gemm->from_the_right = !gemm->from_the_right;
}

typedef struct {
    void (*multiply)(const Gemm *gemm);
    // lists [rows / SPARSE_ROWS][1 + depth] for dense rows of a, whose depth is a multiple of
    // PANEL.
    void (*find_nonzero)(const Gemm *gemm, int32_t *lists);
} GemmKernels;

DECLARE_VARIANTS(GemmKernels, gemm_kernels);

// Runs `gemm` `count` times, with its matrices so many floats further on each time.
void multiply_positions(Gemm gemm, int count, size_t a_stride, size_t b_stride, size_t c_stride);

// A right-hand matrix that is laid out once and used often: [columns / PANEL][depth][PANEL]
// words. A panel of integers ends in the rows of Gemm.b_scales.
typedef struct {
    float *values;
    int depth, columns; // multiples of PANEL
    Dtype dtype;
    // If above 0, every left-hand value lies in 0 .. bound, which fixes its integer scale. Else the
    // scale is measured.
    float bound;
    bool in_thirds; // a product may take one or two thirds of the depth alone
} Packed;

static inline int packed_parts(const Packed *packed) {
    return packed->in_thirds ? 3 : 1;
}

// The left-hand integer that stands for 0. x86 takes unsigned bytes there, and ARM signed ones.
static inline int zero_byte(const Packed *packed) {
#ifdef __aarch64__
    return packed->dtype == DTYPE_INT8 && packed->bound > 0 ? -128 : 0;
#else
    return packed->dtype == DTYPE_INT8 && packed->bound <= 0 ? 128 : 0;
#endif
}

static inline size_t packed_size(int depth, int columns, Dtype dtype) {
    const int last_rows = dtype == DTYPE_INT8 ? 1 + 3 : dtype == DTYPE_INT16;
    return (size_t)(word_count(dtype, depth) + last_rows) * (size_t)columns;
}

// Fills the columns from `first` on from floats [depth][PANEL], which may be that very panel.
void packed_set_panel(const Packed *packed, int first, const float *from);
// Takes (k, j) from from[k * k_stride + j * j_stride]; one of the strides is 1. `scratch` holds
// depth * PANEL floats.
void packed_fill(const Packed *packed, const float *from, int k_stride, int j_stride,
                 float *scratch);
// The product with `rows` dense rows of `a`, which holds the same dtype as `packed`.
Gemm packed_gemm(const Packed *packed, const float *a, int rows, float *c);
// The same from `groups` groups of fp32 rows, which it converts into `scratch` if need be. Each
// group gets the result that it would alone.
Gemm converted_gemm(const Packed *packed, const float *a, int groups, int rows, float *c,
                    float *scratch);
// c = a times packed, + bias or + c, from fp32 rows. `scratch` holds as many floats as `a`.
void packed_multiply(const Packed *packed, const float *a, int rows, const float *bias, bool add,
                     float *c, float *scratch);

// packed_multiply for a few rows, in a run of many `step`s with one matrix that outgrows the L1
// cache. Odd steps read the matrix from its end, where the step before has just left it in the
// cache.
void packed_multiply_step(const Packed *packed, const float *a, int rows, int step,
                          const float *bias, bool add, float *c, float *scratch);

// c [a_width][b_width] += the transpose of a [rows][a_width] times b [rows][b_width].
// `scratch` holds (rows + 1) / 2 * (a_width + b_width) floats.
void add_outer_products(const float *a, int a_width, const float *b, int b_width, int rows,
                        bool paired, float *c, float *scratch);
