#include "kernel/product.h"

#include "base/memory.h"

enum { ROW_BLOCK = 128 }; // columns that one row's tile takes at once

bool pairs_supported(void) {
#ifdef __x86_64__
    return variant_active() == VARIANT_AVX512 && __builtin_cpu_supports("avx512bf16");
#else
    return false;
#endif
}

void packed_fill(const Packed *packed, const float *from, int k_stride, int j_stride) {
    float *to = packed->values;
    for (int column = 0; column < packed->columns; column += PANEL) {
        for (int row = 0; row < packed->depth; row += PANEL) {
            float square[PANEL * PANEL], *gathered = packed->paired ? square : to;
            for (int k = 0; k < PANEL; k++)
                for (int j = 0; j < PANEL; j++)
                    gathered[k * PANEL + j] = from[(row + k) * k_stride + (column + j) * j_stride];
            if (packed->paired)
                KERNELS(product_kernels)->pair_rows(square, PANEL, PANEL, to);
            to += packed_size(PANEL, PANEL, packed->paired);
        }
    }
}

Product packed_product(const Packed *packed, const float *a, int rows, float *c) {
    int depth = packed->depth >> packed->paired;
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
                     .paired = packed->paired};
}

static const float *as_operand(const Packed *packed, const float *a, int rows, float *scratch) {
    if (!packed->paired)
        return a;
    KERNELS(product_kernels)->pair_columns(a, (size_t)rows * packed->depth, scratch);
    return scratch;
}

void packed_multiply(const Packed *packed, const float *a, int rows, const float *bias, bool add,
                     float *c, float *scratch) {
    Product product = packed_product(packed, as_operand(packed, a, rows, scratch), rows, c);
    product.bias = bias;
    product.add = add;
    KERNELS(product_kernels)->multiply(&product);
}

void packed_multiply_row(const Packed *packed, const float *a, int turn, const float *bias,
                         bool add, float *c, float *scratch) {
    Product whole = packed_product(packed, as_operand(packed, a, 1, scratch), 1, c);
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
                                 .paired = paired});
}
