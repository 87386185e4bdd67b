#include "kernel/gemm.h"

#include <string.h>

#include "kernel/convert.h"

bool dtype_supported(Dtype dtype) {
    const Variant variant = variant_active();
#ifdef __x86_64__
    if (dtype == DTYPE_BF16)
        return variant >= VARIANT_AVX512 && __builtin_cpu_supports("avx512bf16");
#endif
    return dtype == DTYPE_FP32 || (dtype == DTYPE_INT16 && variant >= VARIANT_AVX2) ||
           (dtype == DTYPE_INT8 && variant_has_dot_products(variant));
}

void multiply_positions(Gemm gemm, int count, size_t a_stride, size_t b_stride, size_t c_stride) {
    const GemmKernels *kernels = KERNELS(gemm_kernels);
    for (int at = 0; at < count; at++) {
        kernels->multiply(&gemm);
        gemm.a += a_stride;
        gemm.b += b_stride;
        gemm.b_scales += b_stride;
        gemm.c += c_stride;
    }
}

void packed_set_panel(const Packed *packed, int first, const float *from) {
    Packed panel = *packed;
    panel.values += packed_size(packed->depth, first, packed->dtype);
    if (dtype_is_integer(packed->dtype))
        KERNELS(convert_kernels)->pack_integers(from, &panel);
    else if (packed->dtype == DTYPE_BF16)
        KERNELS(convert_kernels)->pair_rows(from, packed->depth, PANEL, panel.values);
    else if (from != panel.values)
        memcpy(panel.values, from, (size_t)packed->depth * PANEL * sizeof(float));
}

void packed_fill(const Packed *packed, const float *from, int k_stride, int j_stride,
                 float *scratch) {
    for (int first = 0; first < packed->columns; first += PANEL) {
        Columns columns = {.channels = packed->depth, .taps = 1};
        for (int j = 0; j < PANEL; j++) {
            columns.values[j] = from + (size_t)(first + j) * j_stride;
            columns.scales[j] = 1;
        }
        if (k_stride == 1)
            KERNELS(convert_kernels)->gather(&columns, scratch);
        else
            for (size_t k = 0; k < (size_t)packed->depth; k++)
                memcpy(scratch + k * PANEL, from + k * k_stride + first, PANEL * sizeof(float));
        packed_set_panel(packed, first, scratch);
    }
}

Gemm packed_gemm(const Packed *packed, const float *a, int rows, float *c) {
    int depth = word_count(packed->dtype, packed->depth);
    Gemm gemm = plain_gemm(rows, depth, packed->columns, a, packed->values, c);
    gemm.b_row = PANEL;
    gemm.b_panel = (ptrdiff_t)packed_size(packed->depth, PANEL, packed->dtype);
    gemm.b_scales = packed->values + depth * PANEL;
    gemm.end_part = packed_parts(packed);
    gemm.dtype = packed->dtype;
    return gemm;
}

// Integers fill at most half of `scratch`, and their scales follow.
Gemm converted_gemm(const Packed *packed, const float *a, int groups, int rows, float *c,
                    float *scratch) {
    const ConvertKernels *convert = KERNELS(convert_kernels);
    const size_t count = (size_t)rows * packed->depth;
    Gemm gemm = packed_gemm(packed, packed->dtype == DTYPE_FP32 ? a : scratch, groups * rows, c);
    if (packed->dtype == DTYPE_BF16)
        convert->pair_columns(a, groups * count, scratch);
    if (!dtype_is_integer(packed->dtype))
        return gemm;
    float *scales = scratch + groups * count / 2;
    gemm.a_scales = groups > 1 ? scales : NULL;
    for (size_t group = 0; group < (size_t)groups; group++, a += count) {
        const Quantisation as = quantisation_for(
            packed, packed->bound > 0 ? packed->bound : convert->largest(a, count));
        convert->quantise(a, 1, count, as, scratch + group * rows * gemm.depth, 0);
        gemm.a_scale = as.scale;
        for (int row = 0; groups > 1 && row < rows; row++)
            *scales++ = as.scale;
    }
    return gemm;
}

void packed_multiply(const Packed *packed, const float *a, int rows, const float *bias, bool add,
                     float *c, float *scratch) {
    Gemm gemm = converted_gemm(packed, a, 1, rows, c, scratch);
    gemm.bias = bias;
    gemm.add = add;
    KERNELS(gemm_kernels)->multiply(&gemm);
}

void packed_multiply_step(const Packed *packed, const float *a, int rows, int step,
                          const float *bias, bool add, float *c, float *scratch) {
    Gemm gemm = converted_gemm(packed, a, 1, rows, c, scratch);
    gemm.bias = bias;
    gemm.add = add;
    if (step % 2)
        gemm_reverse(&gemm);
    KERNELS(gemm_kernels)->multiply(&gemm);
}

void add_outer_products(const float *a, int a_width, const float *b, int b_width, int rows,
                        bool paired, float *c, float *scratch) {
    if (paired) {
        float *b_pairs = scratch + (rows + 1) / 2 * a_width;
        KERNELS(convert_kernels)->pair_rows(a, rows, a_width, scratch);
        KERNELS(convert_kernels)->pair_rows(b, rows, b_width, b_pairs);
        a = scratch;
        b = b_pairs;
        rows = (rows + 1) / 2;
    }
    Gemm gemm = plain_gemm(a_width, rows, b_width, a, b, c);
    transpose_a(&gemm);
    gemm.add = true;
    gemm.dtype = paired ? DTYPE_BF16 : DTYPE_FP32;
    KERNELS(gemm_kernels)->multiply(&gemm);
}
