#include "kernel/product.h"

#include <assert.h>

#include "kernel/pairs.h"

// A tile of c lives in registers: up to MAX_ROWS rows of up to MAX_VECTORS vectors.
enum { MAX_ROWS = 9, MAX_VECTORS = 8, WIDE = REGISTERS / 8 };

INLINE Vec load_or_zero(const float *values, int at) {
    return values ? load(values + at) : splat(0);
}

INLINE void multiply_tile(const Product *p, int row, int column, const int rows, const int vectors,
                          const Cell cell) {
    Vec sums[MAX_ROWS][MAX_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        Vec start = load_or_zero(cell == CELL_QUAD ? p->b_offsets : p->bias, column + v * LANES);
        UNROLL for (int i = 0; i < rows; i++) sums[i][v] = start;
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
                cell == CELL_QUAD   ? add_quad_products(sums[i][v], factor, right[v])
                : cell == CELL_PAIR ? add_pair_products(sums[i][v], factor, right[v])
                                    : sums[i][v] + factor * right[v];
        }
    }

    UNROLL for (int v = 0; v < vectors * (cell == CELL_QUAD); v++) {
        Vec unit = load(p->b_units + column + v * LANES) * p->a_unit,
            bias = load_or_zero(p->bias, column + v * LANES);
        UNROLL for (int i = 0; i < rows; i++) sums[i][v] =
            __builtin_convertvector((IntVec)sums[i][v], Vec) * unit + bias;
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
                            const Cell cell) {
    for (; column + vectors * LANES <= p->columns; column += vectors * LANES) {
        int row = 0;
        for (; row + tall <= p->rows; row += tall)
            multiply_tile(p, row, column, tall, vectors, cell);
        if (tall > 4 && row + 4 <= p->rows) {
            multiply_tile(p, row, column, 4, vectors, cell);
            row += 4;
        }
        if (tall > 3 && row + 3 <= p->rows) {
            multiply_tile(p, row, column, 3, vectors, cell);
            row += 3;
        }
        if (tall > 2 && row + 2 <= p->rows) {
            multiply_tile(p, row, column, 2, vectors, cell);
            row += 2;
        }
        if (tall > 1 && row < p->rows)
            multiply_tile(p, row, column, 1, vectors, cell);
    }
    return column;
}

INLINE void multiply_as(const Product *p, const Cell cell) {
    int column = p->rows == 1 ? multiply_columns(p, 0, 1, MAX_VECTORS, cell) : 0;
    column = multiply_columns(p, column, 6, WIDE, cell);
    if (LANES < PANEL) // narrower vectors have covered every panel by now
        assert(column == p->columns);
    else
        multiply_columns(p, multiply_columns(p, column, 8, 2, cell), MAX_ROWS, 1, cell);
}

static void multiply(const Product *product) {
    if (HAS_PAIRS && product->cell == CELL_QUAD)
        multiply_as(product, CELL_QUAD);
    else if (HAS_PAIRS && product->cell == CELL_PAIR)
        multiply_as(product, CELL_PAIR);
    else
        multiply_as(product, CELL_FLOAT);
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

static float quantise(const float *from, size_t count, float *to) {
    Vec high = splat(1e-30f), low = -high;
    for (size_t i = 0; i < count; i += LANES) {
        high = greater(high, load(from + i));
        low = lesser(low, load(from + i));
    }
    const float unit = X86(reduce_max_ps)(greater(high, -low)) / 127, inverse = 1 / unit;
    for (size_t i = 0; i < count; i += LANES)
        store_bytes(to + i / 4, load(from + i) * inverse + 128);
    return unit;
}
#else
#define quantise NULL
#define pair_columns NULL
#define pair_rows NULL
#endif

const ProductKernels VARIANT_NAME(product_kernels) = {multiply, pair_columns, pair_rows, quantise};
