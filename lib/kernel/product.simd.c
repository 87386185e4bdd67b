#include "kernel/product.h"

#include <assert.h>

#include "kernel/cells.h"

// A tile of c lives in registers: up to MAX_ROWS rows of up to MAX_VECTORS vectors.
enum { MAX_ROWS = 9, MAX_VECTORS = 8, WIDE = REGISTERS / 8 };

INLINE Vec load_or_zero(const float *values, int at) {
    return values ? load(values + at) : splat(0);
}

// Where a column lies in a row of b.
INLINE ptrdiff_t column_at(unsigned column, ptrdiff_t b_panel) {
    return column / PANEL * b_panel + column % PANEL;
}

INLINE Vec add_products(Vec sum, Vec a, Vec b, const Cell cell) {
    return cell == CELL_QUAD    ? add_quad_products(sum, a, b)
           : cell == CELL_WORDS ? add_word_products(sum, a, b)
           : cell == CELL_PAIR  ? add_pair_products(sum, a, b)
                                : sum + a * b;
}

INLINE void multiply_tile(const Product *p, int row, int column, const int rows, const int vectors,
                          const Cell cell) {
    const ptrdiff_t a_row = p->a_row, a_step = p->a_step, b_row = p->b_row, b_panel = p->b_panel;
    const ptrdiff_t first = column_at(column, b_panel);
    Vec sums[MAX_ROWS][MAX_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        Vec start = cell == CELL_QUAD
                        ? load(p->b_units + PANEL + first + column_at(v * LANES, b_panel))
                    : cell == CELL_WORDS ? splat(0)
                                         : load_or_zero(p->bias, column + v * LANES);
        UNROLL for (int i = 0; i < rows; i++) sums[i][v] = start;
    }

    const float *a = p->a + row * a_row, *b = p->b + first;
    for (int left = p->depth; left > 0; left--, a += a_step, b += b_row) {
        // The tile's shorter side stays in registers, and the longer passes through one.
        const bool wide = vectors > rows;
        const int shorter = MIN(rows, vectors), longer = MAX(rows, vectors);
        UNROLL for (int outer = 0; outer < longer; outer++) {
            UNROLL for (int inner = 0; inner < shorter; inner++) {
                const int i = wide ? inner : outer, v = wide ? outer : inner;
                sums[i][v] = add_products(sums[i][v], splat(a[i * a_row]),
                                          load(b + column_at(v * LANES, b_panel)), cell);
            }
        }
    }

    UNROLL for (int v = 0; v < vectors * cell_is_integer(cell); v++) {
        Vec unit = load(p->b_units + first + column_at(v * LANES, b_panel)) * p->a_unit,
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

// Takes every group of `vectors` vectors that fits, from column `first` on, in tiles of `tall`
// rows.
INLINE int multiply_columns(const Product *p, int first, const int tall, const int vectors,
                            const Cell cell) {
    const int groups = (p->columns - first) / (vectors * LANES);
    for (int group = 0; group < groups; group++) {
        const int column =
            first + (p->from_the_right ? groups - 1 - group : group) * vectors * LANES;
        // One or two last rows would leave the multipliers waiting, so they join the six before.
        const int end = p->rows - (tall == 6 && p->rows % 6 < 3 && p->rows % 6 ? 6 : 0);
        int row = 0;
        for (; row + tall <= end; row += tall)
            multiply_tile(p, row, column, tall, vectors, cell);
        for (; tall > 4 && row + 4 <= p->rows; row += 4)
            multiply_tile(p, row, column, 4, vectors, cell);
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
    return first + groups * vectors * LANES;
}

INLINE void multiply_as(const Product *p, const Cell cell) {
    int column = p->rows == 1 ? multiply_columns(p, 0, 1, MAX_VECTORS, cell) : 0;
    if (WIDE < 4 && p->rows <= 3 && cell == CELL_FLOAT) // too few sums would wait for one another
        column = multiply_columns(p, column, 3, 4, cell);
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
    else if (HAS_WORDS && product->cell == CELL_WORDS)
        multiply_as(product, CELL_WORDS);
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
#else
#define pair_columns NULL
#define pair_rows NULL
#endif

static float largest(const float *from, size_t count) {
    Vec highs[PANEL / LANES] = {0};
    for (size_t i = 0; i < count; i += PANEL)
        UNROLL for (int v = 0; v < PANEL / LANES; v++) highs[v] =
            greater(highs[v], magnitude(load(from + i + v * LANES)));
    UNROLL for (int v = 1; v < PANEL / LANES; v++) highs[0] = greater(highs[0], highs[v]);
    float high = 1e-30f;
    UNROLL for (int lane = 0; lane < LANES; lane++) high = MAX(high, highs[0][lane]);
    return high;
}

#if HAS_PAIRS || HAS_WORDS
static float quantise(const float *from, size_t count, float *to) {
    const float unit = largest(from, count) / (HAS_PAIRS ? INT8_MAX : INT16_MAX);
    for (size_t i = 0; i < count; i += LANES) {
        if (HAS_PAIRS)
            store_bytes(to + i / 4, load(from + i) * (1 / unit) + 128);
        else
            store_words(to + i / 2, load(from + i) * (1 / unit));
    }
    return unit;
}
#else
#define quantise NULL
#endif

const ProductKernels VARIANT_NAME(product_kernels) = {multiply, pair_columns, pair_rows, largest,
                                                      quantise};
