#include "kernel/gemm.h"

#include <math.h>
#include <string.h>

bool dtype_supported(Dtype dtype) {
#ifdef __x86_64__
    if (dtype == DTYPE_INT16)
        return variant_active() == VARIANT_AVX2 || variant_active() == VARIANT_AVX_VNNI;
    if (dtype != DTYPE_FP32)
        return variant_active() >= VARIANT_AVX512 && __builtin_cpu_supports("avx512bf16") &&
               __builtin_cpu_supports("avx512vnni");
#endif
    return dtype == DTYPE_FP32;
}

// A row of a panel, from columns that lie `stride` apart.
static inline void gather_row(const float *from, int stride, float row[PANEL]) {
    if (stride == 1)
        memcpy(row, from, PANEL * sizeof(float));
    else
        for (int j = 0; j < PANEL; j++)
            row[j] = from[j * stride];
}

// Fills the panel at `to`, from its columns at `from`. The loops over a row become vector code.
static void fill_integers(const Packed *packed, const float *from, int k_stride, int j_stride,
                          float *to) {
    const bool bytes = packed->dtype == DTYPE_INT8;
    const int bits = bytes ? 8 : 16, offset = bytes && packed->bound <= 0 ? 128 : 0;
    const float rounder = 0x1.8p23f; // adding it leaves the nearest integer
    float row[PANEL], sums[PANEL] = {0}, largest[PANEL] = {0}, scales[PANEL], inverses[PANEL];
    int32_t starts[PANEL] = {0};
    for (int k = 0; k < packed->depth; k++) {
        gather_row(from + k * k_stride, j_stride, row);
        for (int j = 0; j < PANEL; j++) {
            sums[j] += fabsf(row[j]);
            largest[j] = MAX(fabsf(row[j]), largest[j]);
        }
    }
    for (int j = 0; j < PANEL; j++) {
        scales[j] = bytes ? MAX(largest[j], 1e-30f) / INT8_MAX : int16_scale(sums[j], largest[j]);
        inverses[j] = 1 / scales[j];
    }
    for (int k = 0; k < packed->depth; to += PANEL) {
        uint32_t words[PANEL] = {0};
        for (int shift = 0; shift < 32; shift += bits, k++) {
            gather_row(from + k * k_stride, j_stride, row);
            for (int j = 0; j < PANEL; j++) {
                const int32_t whole = (int32_t)((row[j] * inverses[j] + rounder) - rounder);
                words[j] |= ((uint32_t)whole & ((1u << bits) - 1)) << shift;
                starts[j] -= offset * whole;
            }
        }
        memcpy(to, words, sizeof words);
    }
    memcpy(to, scales, sizeof scales);
    memcpy(to + PANEL, starts, sizeof starts);
}

void packed_fill(const Packed *packed, const float *from, int k_stride, int j_stride) {
    if (dtype_is_integer(packed->dtype)) {
        for (int column = 0; column < packed->columns; column += PANEL)
            fill_integers(packed, from + column * j_stride, k_stride, j_stride,
                          packed->values + packed_size(packed->depth, column, packed->dtype));
        return;
    }
    float *to = packed->values;
    for (int column = 0; column < packed->columns; column += PANEL) {
        for (int row = 0; row < packed->depth; row += PANEL) {
            float square[PANEL * PANEL], *gathered = packed->dtype == DTYPE_BF16 ? square : to;
            for (int k = 0; k < PANEL; k++)
                for (int j = 0; j < PANEL; j++)
                    gathered[k * PANEL + j] = from[(row + k) * k_stride + (column + j) * j_stride];
            if (packed->dtype == DTYPE_BF16)
                KERNELS(gemm_kernels)->pair_rows(square, PANEL, PANEL, to);
            to += packed_size(PANEL, PANEL, packed->dtype);
        }
    }
}

Gemm packed_gemm(const Packed *packed, const float *a, int rows, float *c) {
    int depth = word_count(packed->dtype, packed->depth);
    Gemm gemm = plain_gemm(rows, depth, packed->columns, a, packed->values, c);
    gemm.b_row = PANEL;
    gemm.b_panel = (ptrdiff_t)packed_size(packed->depth, PANEL, packed->dtype);
    gemm.b_scales = packed->values + depth * PANEL;
    gemm.dtype = packed->dtype;
    return gemm;
}

Gemm converted_gemm(const Packed *packed, const float *a, int rows, float *c, float *scratch) {
    const size_t count = (size_t)rows * packed->depth;
    Gemm gemm = packed_gemm(packed, packed->dtype == DTYPE_FP32 ? a : scratch, rows, c);
    if (packed->dtype == DTYPE_BF16)
        KERNELS(gemm_kernels)->pair_columns(a, count, scratch);
    if (dtype_is_integer(packed->dtype))
        gemm.a_scale = KERNELS(gemm_kernels)->quantise(a, count, packed->bound, scratch);
    return gemm;
}

void packed_multiply(const Packed *packed, const float *a, int rows, const float *bias, bool add,
                     float *c, float *scratch) {
    Gemm gemm = converted_gemm(packed, a, rows, c, scratch);
    gemm.bias = bias;
    gemm.add = add;
    KERNELS(gemm_kernels)->multiply(&gemm);
}

// Integers share a scale, which is measured. Floats are summed in one order for any count of rows.
void packed_multiply_groups(const Packed *packed, const float *a, int groups, int rows,
                            const float *bias, float *c, float *scratch) {
    const size_t all = (size_t)groups * rows,
                 step = dtype_is_integer(packed->dtype) ? (size_t)rows : all;
    for (size_t row = 0; row < all; row += step)
        packed_multiply(packed, a + row * packed->depth, (int)step, bias, false,
                        c + row * packed->columns, scratch);
}

void packed_multiply_step(const Packed *packed, const float *a, int rows, int step,
                          const float *bias, bool add, float *c, float *scratch) {
    Gemm gemm = converted_gemm(packed, a, rows, c, scratch);
    gemm.bias = bias;
    gemm.add = add;
    if (step % 2) {
        gemm.a += gemm.depth - 1;
        gemm.b += (gemm.depth - 1) * gemm.b_row;
        gemm.a_step = -1;
        gemm.b_row = -gemm.b_row;
        gemm.from_the_right = true;
    }
    KERNELS(gemm_kernels)->multiply(&gemm);
}

void add_outer_products(const float *a, int a_width, const float *b, int b_width, int rows,
                        bool paired, float *c, float *scratch) {
    const GemmKernels *kernels = KERNELS(gemm_kernels);
    if (paired) {
        float *b_pairs = scratch + (rows + 1) / 2 * a_width;
        kernels->pair_rows(a, rows, a_width, scratch);
        kernels->pair_rows(b, rows, b_width, b_pairs);
        a = scratch;
        b = b_pairs;
        rows = (rows + 1) / 2;
    }
    Gemm gemm = plain_gemm(a_width, rows, b_width, a, b, c);
    transpose_a(&gemm);
    gemm.add = true;
    gemm.dtype = paired ? DTYPE_BF16 : DTYPE_FP32;
    kernels->multiply(&gemm);
}
