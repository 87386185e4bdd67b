#include "kernel/product.h"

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

void packed_multiply(const Packed *packed, const float *a, int rows, const float *bias, bool add,
                     float *c, float *scratch) {
    const ProductKernels *kernels = KERNELS(product_kernels);
    if (packed->paired) {
        kernels->pair_columns(a, (size_t)rows * packed->depth, scratch);
        a = scratch;
    }
    Product product = packed_product(packed, a, rows, c);
    product.bias = bias;
    product.add = add;
    kernels->multiply(&product);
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
