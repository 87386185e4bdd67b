#include "kernel/gemm.h"

#include <assert.h>

#include "kernel/dtypes.h"

// A tile of c lives in registers: up to MAX_ROWS rows of up to MAX_VECTORS vectors.
enum { MAX_ROWS = 9, MAX_VECTORS = 8, WIDE = REGISTERS / 8 };

INLINE Vec load_or_zero(const float *values, int at) {
    return values ? load(values + at) : splat(0);
}

// Where a column lies in a row of b.
INLINE ptrdiff_t column_at(unsigned column, ptrdiff_t b_panel) {
    return column / PANEL * b_panel + column % PANEL;
}

INLINE Vec add_products(Vec sum, Vec a, Vec b, const Dtype dtype) {
    return dtype == DTYPE_INT8    ? add_int8_products(sum, a, b)
           : dtype == DTYPE_INT16 ? add_int16_products(sum, a, b)
           : dtype == DTYPE_BF16  ? add_bf16_products(sum, a, b)
                                  : sum + a * b;
}

// One step along the depth. The tile's shorter side stays in registers, and the longer passes
// through one.
INLINE void add_step(Vec sums[MAX_ROWS][MAX_VECTORS], const float *a, ptrdiff_t a_row,
                     const float *b, ptrdiff_t b_panel, const int rows, const int vectors,
                     const Dtype dtype) {
    const bool wide = vectors > rows;
    const int shorter = MIN(rows, vectors), longer = MAX(rows, vectors);
    UNROLL for (int outer = 0; outer < longer; outer++) {
        UNROLL for (int inner = 0; inner < shorter; inner++) {
            const int i = wide ? inner : outer, v = wide ? outer : inner;
            sums[i][v] = add_products(sums[i][v], splat(a[i * a_row]),
                                      load(b + column_at(v * LANES, b_panel)), dtype);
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
                          const int vectors, const Dtype dtype) {
    const ptrdiff_t a_row = p->a_row, a_step = p->a_step, b_row = p->b_row, b_panel = p->b_panel;
    const ptrdiff_t first = column_at(column, b_panel);
    Vec sums[MAX_ROWS][MAX_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        Vec start = dtype == DTYPE_INT8
                        ? load(p->b_scales + PANEL + first + column_at(v * LANES, b_panel))
                    : dtype == DTYPE_INT16 ? splat(0)
                                           : load_or_zero(p->bias, column + v * LANES);
        UNROLL for (int i = 0; i < rows; i++) sums[i][v] = start;
    }

    const float *a = p->a + row * a_row, *b = p->b + first;
    if (dtype == DTYPE_FP32 && rows == SPARSE_ROWS && p->nonzero) {
        const int32_t *list = p->nonzero + row / SPARSE_ROWS * (1 + p->depth);
        for (const int32_t *k = list + 1; k <= list + *list; k++)
            add_step(sums, a + *k, a_row, b + (ptrdiff_t)*k * PANEL, b_panel, rows, vectors, dtype);
    } else {
        for (int left = p->depth; left > 0; left--, a += a_step, b += b_row)
            add_step(sums, a, a_row, b, b_panel, rows, vectors, dtype);
    }

    UNROLL for (int v = 0; v < vectors * dtype_is_integer(dtype); v++) {
        Vec scale = load(p->b_scales + first + column_at(v * LANES, b_panel)) * p->a_scale,
            bias = load_or_zero(p->bias, column + v * LANES);
        UNROLL for (int i = 0; i < rows; i++) sums[i][v] =
            __builtin_convertvector((IntVec)sums[i][v], Vec) * scale + bias;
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
                            const int vectors, const Dtype dtype) {
    const int groups = (p->columns - first) / (vectors * LANES);
    for (int group = 0; group < groups; group++) {
        const int column =
            first + (p->from_the_right ? groups - 1 - group : group) * vectors * LANES;
        // One or two last rows would leave the multipliers waiting, so they join the six before.
        const int end = p->rows - (tall == 6 && p->rows % 6 < 3 && p->rows % 6 ? 6 : 0);
        int row = 0;
        for (; row + tall <= end; row += tall)
            multiply_tile(p, spill, row, column, tall, vectors, dtype);
        for (; tall > 4 && row + 4 <= p->rows; row += 4)
            multiply_tile(p, spill, row, column, 4, vectors, dtype);
        if (tall > 3 && row + 3 <= p->rows) {
            multiply_tile(p, spill, row, column, 3, vectors, dtype);
            row += 3;
        }
        if (tall > 2 && row + 2 <= p->rows) {
            multiply_tile(p, spill, row, column, 2, vectors, dtype);
            row += 2;
        }
        if (tall > 1 && row < p->rows)
            multiply_tile(p, spill, row, column, 1, vectors, dtype);
    }
    return first + groups * vectors * LANES;
}

INLINE void multiply_as(const Gemm *p, const Dtype dtype) {
    float spill[REGISTERS * LANES];
    int column = p->rows == 1 ? multiply_columns(p, spill, 0, 1, MAX_VECTORS, dtype) : 0;
    if (WIDE < 4 && p->rows <= 3 && dtype == DTYPE_FP32) // too few sums would wait for one another
        column = multiply_columns(p, spill, column, 3, 4, dtype);
    column = multiply_columns(p, spill, column, 6, WIDE, dtype);
    if (LANES < PANEL) // narrower vectors have covered every panel by now
        assert(column == p->columns);
    else
        multiply_columns(p, spill, multiply_columns(p, spill, column, 8, 2, dtype), MAX_ROWS, 1,
                         dtype);
}

// A function per dtype, since one large function is very slow to compile.
#define MULTIPLY(name, dtype, available)                                                           \
    static NOINLINE void name(const Gemm *gemm) {                                                  \
        if (available)                                                                             \
            multiply_as(gemm, dtype);                                                              \
    }
MULTIPLY(multiply_fp32, DTYPE_FP32, true)
MULTIPLY(multiply_bf16, DTYPE_BF16, HAS_BF16)
MULTIPLY(multiply_int16, DTYPE_INT16, HAS_INT16)
MULTIPLY(multiply_int8, DTYPE_INT8, HAS_BF16)

static void multiply(const Gemm *gemm) {
    static void (*const by_dtype[])(const Gemm *) = {[DTYPE_FP32] = multiply_fp32,
                                                     [DTYPE_BF16] = multiply_bf16,
                                                     [DTYPE_INT16] = multiply_int16,
                                                     [DTYPE_INT8] = multiply_int8};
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

#if HAS_BF16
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

#if HAS_BF16 || HAS_INT16
static float quantise(const float *from, size_t count, float bound, float *to) {
    const float levels = HAS_INT16 ? INT16_MAX : bound > 0 ? UINT8_MAX : INT8_MAX;
    const float scale = (bound > 0 ? bound : largest(from, count)) / levels;
    for (size_t i = 0; i < count; i += LANES) {
        if (HAS_BF16)
            store_bytes(to + i / 4, load(from + i) * (1 / scale) + (bound > 0 ? 0.0f : 128));
        else
            store_int16(to + i / 2, load(from + i) * (1 / scale));
    }
    return scale;
}
#else
#define quantise NULL
#endif

const GemmKernels VARIANT_NAME(gemm_kernels) = {multiply,  find_nonzero, pair_columns,
                                                pair_rows, largest,      quantise};
