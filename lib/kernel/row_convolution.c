#include "kernel/row_convolution.h"

#include "kernel/convert.h"

enum {
    WIDE_BANDS = 16,
    STRIP_TILES = 24, // rows of a matrix product: enough to pay for fetching the weights
    DIRECT_ROWS = 12, // the same, where each row of the image gives one
};

// Winograd has a matrix product per position, each with a row per tile. The direct form has one.
typedef struct {
    bool direct;
    int kernel_rows, positions;
    int per_row;    // tiles, or pixels, in a row of the image
    int words;      // that each of those gives a product
    Packed filters; // the first position's
    size_t filter_stride;
} Products;

// Winograd's transforms magnify rounding errors, which rules out bytes.
static Products products_of(const Convolution *conv) {
    const bool direct = conv->bands < WIDE_BANDS || conv->dtype == DTYPE_INT8;
    const int kernel_rows = tap_count(conv->missing_rows) / 3;
    const int depth = kernel_rows * conv->inputs * (direct ? 3 : 1);
    return (Products){direct,
                      kernel_rows,
                      direct ? 1 : LINE_POSITIONS,
                      direct ? conv->bands : CEIL_DIV(conv->bands, TILE),
                      word_count(conv->dtype, kernel_rows * conv->inputs),
                      {conv->packed, depth, conv->outputs, conv->dtype, .in_thirds = direct},
                      packed_size(depth, conv->outputs, conv->dtype)};
}

static size_t column_floats(const Convolution *conv) {
    return (size_t)tap_count(conv->missing_rows) * conv->inputs * PANEL;
}

// The filters are packed by way of one panel of floats, which follows them, and of its transforms.
size_t row_convolution_packed_size(const Convolution *conv) {
    const Products p = products_of(conv);
    return p.positions * p.filter_stride + column_floats(conv) * (p.direct ? 1 : 3);
}

void row_convolution_pack(const Convolution *conv, const float *weights, const float *scale) {
    const Products p = products_of(conv);
    const int taps = tap_count(conv->missing_rows);
    const size_t panel_size = (size_t)p.filters.depth * PANEL;
    float *floats = conv->packed + p.positions * p.filter_stride;
    float *panels = p.direct ? floats : floats + column_floats(conv);
    int places[TAPS]; // the kernel's columns become the slowest axis
    for (int tap = 0; tap < taps; tap++)
        places[tap] = tap % 3 * p.kernel_rows + tap / 3;
    for (int first = 0; first < conv->outputs; first += PANEL) {
        Columns columns = {.channels = conv->inputs, taps, places};
        for (int j = 0; j < PANEL; j++) {
            columns.values[j] = weights + (size_t)(first + j) * conv->inputs * taps;
            columns.scales[j] = scale ? scale[first + j] : 1;
        }
        KERNELS(convert_kernels)->gather(&columns, floats);
        if (!p.direct)
            KERNELS(row_kernels)->filters(floats, panel_size, panels);
        Packed filters = p.filters;
        for (int at = 0; at < p.positions; at++, filters.values += p.filter_stride)
            packed_set_panel(&filters, first, panels + at * panel_size);
    }
}

int row_convolution_strip_rows(const Convolution *conv) {
    const Products p = products_of(conv);
    return p.direct ? DIRECT_ROWS : 2 * CEIL_DIV(STRIP_TILES, 2 * p.per_row);
}

// A strip's operands. The extra cache line keeps the positions from sharing cache sets.
typedef struct {
    float *scales;        // [rows][per_row], of the integers
    float *inputs, *sums; // [positions][rows][per_row][words or outputs]
    size_t in_stride, sum_stride, size;
} Operands;

static Operands lay_out_operands(const Convolution *conv, const Products *p, int rows, float *at) {
    const size_t count = (size_t)rows * p->per_row, scales = ROUND_UP(count, PANEL);
    Operands o = {at, .in_stride = ROUND_UP(count * p->words, PANEL) + PANEL,
                  .sum_stride = p->direct ? 0 : count * conv->outputs + PANEL};
    o.size = scales + p->positions * (o.in_stride + o.sum_stride);
    if (at) {
        o.inputs = at + scales;
        o.sums = o.inputs + p->positions * o.in_stride;
    }
    return o;
}

size_t row_convolution_scratch_size(const Convolution *conv) {
    const Products p = products_of(conv);
    return lay_out_operands(conv, &p, row_convolution_strip_rows(conv), NULL).size;
}

// Gives each pixel or tile of the strip the rows that its kernel covers, [kernel_rows][inputs]. So
// the integers of an output row can have a scale of their own.
static void gather_inputs(const Convolution *conv, const Products *p, const float *image,
                          const Strip *strip, const Operands *o) {
    const ConvertKernels *convert = KERNELS(convert_kernels);
    const size_t row_size = (size_t)conv->bands * conv->inputs;
    const int top = strip->first + first_tap(conv->missing_rows) / 3 - 1;
    const float *rows[3] = {0};
    float highs[3] = {0};
    for (int row = 1 - p->kernel_rows; row < strip->rows; row++) {
        const int last = p->kernel_rows - 1, from = top + row + last;
        for (int tap = 0; tap < last; tap++) {
            rows[tap] = rows[tap + 1];
            highs[tap] = highs[tap + 1];
        }
        rows[last] = from >= 0 && from < strip->frames ? image + from * row_size : NULL;
        highs[last] = rows[last] && conv->dtype != DTYPE_FP32
                          ? convert->largest(rows[last], row_size)
                          : 1e-30f;
        if (row < 0)
            continue;
        const float high = MAX(MAX(highs[0], highs[1]), highs[2]);
        const Quantisation as = quantisation_for(&p->filters, p->direct ? high : high * LINE_GAIN);
        for (int i = 0; i < (p->direct ? 1 : p->per_row); i++)
            o->scales[p->direct ? row : row * p->per_row + i] = as.scale;
        float *to = o->inputs + (size_t)row * p->per_row * p->words;
        for (int tap = 0; tap <= last; tap++, to += word_count(conv->dtype, conv->inputs)) {
            if (p->direct)
                convert->quantise(rows[tap], conv->bands, conv->inputs, as, to, p->words);
            else
                KERNELS(row_kernels)
                    ->input(rows[tap], conv->bands, conv->inputs, as, to, p->words, o->in_stride);
        }
    }
}

// The product for one band of every row. A pixel's inputs lie between its neighbours', and at the
// image's edges the taps on the padding are left out.
static Gemm band_gemm(const Convolution *conv, const Products *p, const Operands *o, int rows,
                      int band, const float *bias, float *out) {
    const int first = band == 0, end = band == conv->bands - 1 ? 2 : 3;
    Gemm gemm = packed_gemm(&p->filters, o->inputs + (band - 1 + first) * p->words, rows,
                            out + band * conv->outputs);
    gemm.depth = (end - first) * p->words;
    gemm.a_row = conv->bands * p->words;
    gemm.a_scales = o->scales;
    gemm.b += first * p->words * PANEL;
    gemm.first_part = first;
    gemm.end_part = end;
    gemm.c_row = conv->bands * conv->outputs;
    gemm.bias = bias;
    return gemm;
}

static void multiply_directly(const Convolution *conv, const Products *p, const Operands *o,
                              int rows, const float *bias, float *out) {
    const GemmKernels *kernels = KERNELS(gemm_kernels);
    const int inner = conv->bands - 2;
    const bool along_rows = rows < MIN(inner, 4); // else too few pixels would share the weights
    for (int band = 0; band < conv->bands; band += along_rows ? inner + 1 : 1) {
        const Gemm gemm = band_gemm(conv, p, o, rows, band, bias, out);
        kernels->multiply(&gemm);
    }
    for (int row = 0; along_rows && row < rows; row++) {
        Gemm gemm = band_gemm(conv, p, o, inner, 1, bias, out);
        gemm.a += row * gemm.a_row;
        gemm.c += row * gemm.c_row;
        gemm.a_row = p->words;
        gemm.c_row = conv->outputs;
        gemm.a_scale = o->scales[row];
        gemm.a_scales = NULL;
        kernels->multiply(&gemm);
    }
}

void row_convolution_forward(const Convolution *conv, const float *image, const Strip *strip,
                             const float *bias, float *out, float *scratch) {
    const Products p = products_of(conv);
    const Operands o = lay_out_operands(conv, &p, strip->rows, scratch);
    gather_inputs(conv, &p, image, strip, &o);
    if (p.direct) {
        multiply_directly(conv, &p, &o, strip->rows, bias, out);
        return;
    }
    Gemm gemm = packed_gemm(&p.filters, o.inputs, strip->rows * p.per_row, o.sums);
    gemm.a_scales = o.scales;
    multiply_positions(gemm, p.positions, o.in_stride, p.filter_stride, o.sum_stride);
    for (size_t row = 0; row < (size_t)strip->rows; row++)
        KERNELS(row_kernels)
            ->output(o.sums + row * p.per_row * conv->outputs, o.sum_stride, conv->bands,
                     conv->outputs, bias, out + row * conv->bands * conv->outputs);
}
