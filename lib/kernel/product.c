#include "kernel/product.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum { ROW_BLOCK = 128 }; // columns that one row's tile takes at once

bool pairs_supported(void) {
#ifdef __x86_64__
    return variant_active() == VARIANT_AVX512 && __builtin_cpu_supports("avx512bf16") &&
           __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

static void fill_quads(const Packed *packed, const float *from, int k_stride, int j_stride) {
    const int depth = packed->depth, columns = packed->columns;
    float *units = packed->values + depth / 4 * columns;
    for (int j = 0; j < columns; j++, from += j_stride) {
        float largest = 1e-30f;
        for (int k = 0; k < depth; k++)
            largest = MAX(largest, fabsf(from[k * k_stride]));
        units[j] = largest / 127;
        const float inverse = 1 / units[j];
        int8_t *bytes = (int8_t *)(packed->values + j / PANEL * (depth / 4) * PANEL + j % PANEL);
        int32_t offset = 0;
        for (int k = 0; k < depth; k++) {
            int byte = (int)lrintf(from[k * k_stride] * inverse);
            bytes[k / 4 * 4 * PANEL + k % 4] = (int8_t)byte;
            offset -= 128 * byte;
        }
        memcpy(units + columns + j, &offset, sizeof offset);
    }
}

void packed_fill(const Packed *packed, const float *from, int k_stride, int j_stride) {
    if (packed->cell == CELL_QUAD) {
        fill_quads(packed, from, k_stride, j_stride);
        return;
    }
    float *to = packed->values;
    for (int column = 0; column < packed->columns; column += PANEL) {
        for (int row = 0; row < packed->depth; row += PANEL) {
            float square[PANEL * PANEL], *gathered = packed->cell == CELL_PAIR ? square : to;
            for (int k = 0; k < PANEL; k++)
                for (int j = 0; j < PANEL; j++)
                    gathered[k * PANEL + j] = from[(row + k) * k_stride + (column + j) * j_stride];
            if (packed->cell == CELL_PAIR)
                KERNELS(product_kernels)->pair_rows(square, PANEL, PANEL, to);
            to += packed_size(PANEL, PANEL, packed->cell);
        }
    }
}

Product packed_product(const Packed *packed, const float *a, int rows, float *c) {
    int depth = packed->depth >> packed->cell;
    return (Product){.rows = rows,
                     .columns = packed->columns,
                     .depth = depth,
                     .a = a,
                     .a_row = depth,
                     .a_step = 1,
                     .b = packed->values,
                     .b_row = PANEL,
                     .b_panel = depth * PANEL,
                     .c = c,
                     .c_row = packed->columns,
                     .cell = packed->cell};
}

// The same from fp32 rows, which it converts into `scratch` if need be.
static Product converted_product(const Packed *packed, const float *a, int rows, float *c,
                                 float *scratch) {
    const size_t count = (size_t)rows * packed->depth;
    Product product = packed_product(packed, packed->cell == CELL_FLOAT ? a : scratch, rows, c);
    if (packed->cell == CELL_PAIR)
        KERNELS(product_kernels)->pair_columns(a, count, scratch);
    if (packed->cell == CELL_QUAD) {
        product.a_unit = KERNELS(product_kernels)->quantise(a, count, scratch);
        product.b_units = packed->values + product.depth * product.columns;
        product.b_offsets = product.b_units + product.columns;
    }
    return product;
}

void packed_multiply(const Packed *packed, const float *a, int rows, const float *bias, bool add,
                     float *c, float *scratch) {
    Product product = converted_product(packed, a, rows, c, scratch);
    product.bias = bias;
    product.add = add;
    KERNELS(product_kernels)->multiply(&product);
}

void packed_multiply_row(const Packed *packed, const float *a, int turn, const float *bias,
                         bool add, float *c, float *scratch) {
    Product whole = converted_product(packed, a, 1, c, scratch);
    whole.add = add;
    if (turn % 2) {
        whole.a += whole.depth - 1;
        whole.b += (whole.depth - 1) * whole.b_row;
        whole.a_step = -1;
        whole.b_row = -whole.b_row;
    }
    int blocks = CEIL_DIV(whole.columns, ROW_BLOCK);
    for (int block = 0; block < blocks; block++) {
        int first = (turn % 2 ? blocks - 1 - block : block) * ROW_BLOCK;
        Product part = whole;
        part.columns = MIN(ROW_BLOCK, whole.columns - first);
        part.b += first / PANEL * whole.b_panel;
        part.c += first;
        if (part.cell == CELL_QUAD) {
            part.b_units += first;
            part.b_offsets += first;
        }
        part.bias = bias ? bias + first : NULL;
        KERNELS(product_kernels)->multiply(&part);
    }
}

void add_outer_products(const float *a, int a_width, const float *b, int b_width, int rows,
                        bool paired, float *c, float *scratch) {
    const ProductKernels *kernels = KERNELS(product_kernels);
    if (paired) {
        float *b_pairs = scratch + (rows + 1) / 2 * a_width;
        kernels->pair_rows(a, rows, a_width, scratch);
        kernels->pair_rows(b, rows, b_width, b_pairs);
        a = scratch;
        b = b_pairs;
        rows = (rows + 1) / 2;
    }
    kernels->multiply(&(Product){.rows = a_width,
                                 .columns = b_width,
                                 .depth = rows,
                                 .a = a,
                                 .a_row = 1,
                                 .a_step = a_width,
                                 .b = b,
                                 .b_row = b_width,
                                 .b_panel = PANEL,
                                 .c = c,
                                 .c_row = b_width,
                                 .add = true,
                                 .cell = paired ? CELL_PAIR : CELL_FLOAT});
}
