#include "kernel/gemm.h"

#include <assert.h>

#include "kernel/dtypes.h"

// A tile of c lives in registers: up to MAX_ROWS rows of up to MAX_VECTORS vectors.
enum { MAX_ROWS = 9, MAX_VECTORS = 8, WIDE = REGISTERS / 8 };

INLINE Vec load_or_zero(const float *values, int at) {
    return values ? load(values + at) : splat(0);
}

INLINE Vec as_floats(Vec integers) {
    return __builtin_convertvector((IntVec)integers, Vec);
}

// Where a column lies in a row of b.
INLINE ptrdiff_t column_at(unsigned column, ptrdiff_t b_panel) {
    return column / PANEL * b_panel + column % PANEL;
}

// One per dtype, but int16 takes two instructions where the CPU has no dot product.
typedef enum { FMA, BF16_DOT, INT16_MULTIPLY_ADD, INT16_DOT, INT8_DOT } Instruction;

INLINE Vec add_products(Vec sum, float a, Vec b, const Instruction by) {
    return by == INT8_DOT             ? add_int8_products(sum, a, b)
           : by == INT16_DOT          ? add_int16_dot_products(sum, a, b)
           : by == INT16_MULTIPLY_ADD ? add_int16_products(sum, a, b)
           : by == BF16_DOT           ? add_bf16_products(sum, a, b)
                                      : sum + splat(a) * b;
}

// What the sums of the columns at `at` in b, which are those from `column` on, start from.
INLINE Vec first_sums(const Gemm *p, ptrdiff_t at, int column, const Instruction by) {
    if (by < INT16_MULTIPLY_ADD)
        return load_or_zero(p->bias, column);
    IntVec sums = {0};
    for (int part = p->first_part; by == INT8_DOT && part < p->end_part; part++)
        sums += (IntVec)load(p->b_scales + (1 + part) * PANEL + at);
    return (Vec)sums;
}

// One step along the depth. The tile's shorter side stays in registers, and the longer passes
// through one.
INLINE void add_step(Vec sums[MAX_ROWS][MAX_VECTORS], const float *a, ptrdiff_t a_row,
                     const float *b, ptrdiff_t b_panel, const int rows, const int vectors,
                     const Instruction by) {
    const bool wide = vectors > rows;
    const int shorter = MIN(rows, vectors), longer = MAX(rows, vectors);
    UNROLL for (int outer = 0; outer < longer; outer++) {
        UNROLL for (int inner = 0; inner < shorter; inner++) {
            const int i = wide ? inner : outer, v = wide ? outer : inner;
            sums[i][v] =
                add_products(sums[i][v], a[i * a_row], load(b + column_at(v * LANES, b_panel)), by);
        }
    }
}

static NOINLINE void store_spilled(const Gemm *p, const float *tile, int row, int column, int rows,
                                   int width) {
    const int count = p->columns - p->spare - column;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < count; j += LANES)
            store_first(p->c + (row + i) * p->c_row + column + j, load(tile + i * width + j),
                        count - j);
}

INLINE void multiply_tile(const Gemm *p, float *spill, int row, int column, const int rows,
                          const int vectors, const Instruction by) {
    const ptrdiff_t a_row = p->a_row, a_step = p->a_step, b_row = p->b_row, b_panel = p->b_panel;
    const ptrdiff_t first = column_at(column, b_panel);
    Vec sums[MAX_ROWS][MAX_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        Vec start = first_sums(p, first + column_at(v * LANES, b_panel), column + v * LANES, by);
        UNROLL for (int i = 0; i < rows; i++) sums[i][v] = start;
    }

    const float *a = p->a + row * a_row, *b = p->b + first;
    if (by == FMA && rows == SPARSE_ROWS && p->nonzero) {
        const int32_t *list = p->nonzero + row / SPARSE_ROWS * (1 + p->depth);
        for (const int32_t *k = list + 1; k <= list + *list; k++)
            add_step(sums, a + *k, a_row, b + (ptrdiff_t)*k * PANEL, b_panel, rows, vectors, by);
    } else {
        for (int left = p->depth; left > 0; left--, a += a_step, b += b_row)
            add_step(sums, a, a_row, b, b_panel, rows, vectors, by);
    }

    UNROLL for (int v = 0; v < vectors * (by >= INT16_MULTIPLY_ADD); v++) {
        const Vec scale = load(p->b_scales + first + column_at(v * LANES, b_panel)),
                  bias = load_or_zero(p->bias, column + v * LANES);
        if (p->a_scales)
            UNROLL for (int i = 0; i < rows; i++) sums[i][v] =
                as_floats(sums[i][v]) * (scale * p->a_scales[row + i]) + bias;
        else
            UNROLL for (int i = 0; i < rows; i++) sums[i][v] =
                as_floats(sums[i][v]) * (scale * p->a_scale) + bias;
    }
    // A tile that reaches past c's last column goes there by way of a copy.
    const bool fits = column + vectors * LANES <= p->columns - p->spare;
    const ptrdiff_t c_row = fits ? p->c_row : vectors * LANES;
    float *c = fits ? p->c + row * c_row + column : spill;
    if (p->add)
        UNROLL for (int i = 0; i < rows; i++) UNROLL for (int v = 0; v < vectors; v++) sums[i][v] +=
            load(c + i * c_row + v * LANES);
    if (p->clip) {
        const Vec low = splat(p->low), high = splat(p->high);
        UNROLL for (int i = 0; i < rows; i++) UNROLL for (int v = 0; v < vectors; v++) sums[i][v] =
            lesser(high, greater(low, sums[i][v]));
    }
    UNROLL for (int i = 0; i < rows; i++) UNROLL for (int v = 0; v < vectors; v++)
        store(c + i * c_row + v * LANES, sums[i][v]);
    if (!fits)
        store_spilled(p, spill, row, column, rows, vectors * LANES);
}

// Takes every group of `vectors` vectors that fits, from column `first` on, in tiles of `tall`
// rows.
INLINE int multiply_columns(const Gemm *p, float *spill, int first, const int tall,
                            const int vectors, const Instruction by) {
    const int groups = (p->columns - first) / (vectors * LANES);
    for (int group = 0; group < groups; group++) {
        const int column =
            first + (p->from_the_right ? groups - 1 - group : group) * vectors * LANES;
        // One or two last rows would leave the multipliers waiting, so they join the six before.
        const int end = p->rows - (tall == 6 && p->rows % 6 < 3 && p->rows % 6 ? 6 : 0);
        int row = 0;
        for (; row + tall <= end; row += tall)
            multiply_tile(p, spill, row, column, tall, vectors, by);
        for (; tall > 4 && row + 4 <= p->rows; row += 4)
            multiply_tile(p, spill, row, column, 4, vectors, by);
        if (tall > 3 && row + 3 <= p->rows) {
            multiply_tile(p, spill, row, column, 3, vectors, by);
            row += 3;
        }
        if (tall > 2 && row + 2 <= p->rows) {
            multiply_tile(p, spill, row, column, 2, vectors, by);
            row += 2;
        }
        if (tall > 1 && row < p->rows)
            multiply_tile(p, spill, row, column, 1, vectors, by);
    }
    return first + groups * vectors * LANES;
}

INLINE void multiply_as(const Gemm *p, const Instruction by) {
    float spill[REGISTERS * LANES];
    int column = p->rows == 1 ? multiply_columns(p, spill, 0, 1, MAX_VECTORS, by) : 0;
    if (WIDE < 4 && p->rows <= 3 && by == FMA) // too few sums would wait for one another
        column = multiply_columns(p, spill, column, 3, 4, by);
    column = multiply_columns(p, spill, column, 6, WIDE, by);
    if (LANES < PANEL) // narrower vectors have covered every panel by now
        assert(column == p->columns);
    else
        multiply_columns(p, spill, multiply_columns(p, spill, column, 8, 2, by), MAX_ROWS, 1, by);
}

// A function per instruction, since one large function is very slow to compile.
#define MULTIPLY(name, by, available)                                                              \
    static NOINLINE void name(const Gemm *gemm) {                                                  \
        if (available)                                                                             \
            multiply_as(gemm, by);                                                                 \
    }
MULTIPLY(multiply_fp32, FMA, true)
MULTIPLY(multiply_bf16, BF16_DOT, HAS_BF16)
MULTIPLY(multiply_int16, INT16_MULTIPLY_ADD, HAS_INT16)
MULTIPLY(multiply_int16_dot, INT16_DOT, HAS_INT16)
MULTIPLY(multiply_int8, INT8_DOT, HAS_INT8)

static void multiply(const Gemm *gemm) {
    static void (*const by_dtype[])(const Gemm *) = {[DTYPE_FP32] = multiply_fp32,
                                                     [DTYPE_BF16] = multiply_bf16,
                                                     [DTYPE_INT16] = multiply_int16,
                                                     [DTYPE_INT8] = multiply_int8};
    if (gemm->dtype == DTYPE_INT16 && variant_has_dot_products(variant_active()))
        multiply_int16_dot(gemm);
    else
        by_dtype[gemm->dtype](gemm);
}

static void find_nonzero(const Gemm *p, int32_t *list) {
    for (int row = 0; row + SPARSE_ROWS <= p->rows; row += SPARSE_ROWS, list += 1 + p->depth) {
        const float *a = p->a + row * p->a_row;
        int count = 0;
        for (int k = 0; k < p->depth; k += LANES) {
            IntVec bits = {0};
            UNROLL for (int i = 0; i < SPARSE_ROWS; i++) bits |= (IntVec)load(a + i * p->a_row + k);
            count += store_positions(list + 1 + count, bits != 0, k);
        }
        *list = count;
    }
}

const GemmKernels VARIANT_NAME(gemm_kernels) = {multiply, find_nonzero};
