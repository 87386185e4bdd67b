#include "kernel/product.h"

#include <assert.h>

#include "kernel/pairs.h"

// A tile of c lives in registers: up to MAX_ROWS rows of up to MAX_VECTORS vectors.
enum { MAX_ROWS = 9, MAX_VECTORS = 8, WIDE = REGISTERS / 8 };

INLINE void multiply_tile(const Product *p, int row, int column, const int rows, const int vectors,
                          const bool paired) {
    Vec sums[MAX_ROWS][MAX_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        Vec bias = p->bias ? load(p->bias + column + v * LANES) : splat(0);
        UNROLL for (int i = 0; i < rows; i++) sums[i][v] = bias;
    }

    const ptrdiff_t a_row = p->a_row, a_step = p->a_step, b_row = p->b_row, b_panel = p->b_panel;
    const float *a = p->a + row * a_row;
    const float *b = p->b + (unsigned)column / PANEL * b_panel + (unsigned)column % PANEL;
    for (int left = p->depth; left > 0; left--, a += a_step, b += b_row) {
        Vec right[MAX_VECTORS];
        UNROLL for (int v = 0; v < vectors; v++) right[v] =
            load(b + v * LANES / PANEL * b_panel + v * LANES % PANEL);
        UNROLL for (int i = 0; i < rows; i++) {
            Vec factor = splat(a[i * a_row]);
            UNROLL for (int v = 0; v < vectors; v++) sums[i][v] =
                paired ? add_pair_products(sums[i][v], factor, right[v])
                       : sums[i][v] + factor * right[v];
        }
    }

    const ptrdiff_t c_row = p->c_row;
    float *c = p->c + row * c_row + column;
    if (p->add)
        UNROLL for (int i = 0; i < rows; i++) UNROLL for (int v = 0; v < vectors; v++) sums[i][v] +=
            load(c + i * c_row + v * LANES);
    UNROLL for (int i = 0; i < rows; i++) UNROLL for (int v = 0; v < vectors; v++)
        store(c + i * c_row + v * LANES, sums[i][v]);
}

// Takes every group of `vectors` vectors that fits, from `column` on, in tiles of `tall` rows.
INLINE int multiply_columns(const Product *p, int column, const int tall, const int vectors,
                            const bool paired) {
    for (; column + vectors * LANES <= p->columns; column += vectors * LANES) {
        int row = 0;
        for (; row + tall <= p->rows; row += tall)
            multiply_tile(p, row, column, tall, vectors, paired);
        if (tall > 4 && row + 4 <= p->rows) {
            multiply_tile(p, row, column, 4, vectors, paired);
            row += 4;
        }
        if (tall > 3 && row + 3 <= p->rows) {
            multiply_tile(p, row, column, 3, vectors, paired);
            row += 3;
        }
        if (tall > 2 && row + 2 <= p->rows) {
            multiply_tile(p, row, column, 2, vectors, paired);
            row += 2;
        }
        if (tall > 1 && row < p->rows)
            multiply_tile(p, row, column, 1, vectors, paired);
    }
    return column;
}

INLINE void multiply_as(const Product *p, const bool paired) {
    int column = p->rows == 1 ? multiply_columns(p, 0, 1, MAX_VECTORS, paired) : 0;
    column = multiply_columns(p, column, 6, WIDE, paired);
    if (LANES < PANEL) // narrower vectors have covered every panel by now
        assert(column == p->columns);
    else
        multiply_columns(p, multiply_columns(p, column, 8, 2, paired), MAX_ROWS, 1, paired);
}

static void multiply(const Product *product) {
    if (HAS_PAIRS && product->paired)
        multiply_as(product, true);
    else
        multiply_as(product, false);
}

#if HAS_PAIRS
static void pair_columns(const float *from, size_t count, float *to) {
    for (size_t i = 0; i < count; i += LANES)
        store_paired(to + i / 2, load(from + i));
}

static void pair_rows(const float *from, int rows, int width, float *to) {
    for (int row = 0; row < rows; row += 2, from += 2 * width, to += width)
        for (int j = 0; j < width; j += LANES)
            store(to + j,
                  pair_lanes(load(from + j), row + 1 < rows ? load(from + width + j) : splat(0)));
}
#else
#define pair_columns NULL
#define pair_rows NULL
#endif

const ProductKernels VARIANT_NAME(product_kernels) = {multiply, pair_columns, pair_rows};
