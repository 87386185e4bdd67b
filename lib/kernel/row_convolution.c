#include "kernel/row_convolution.h"

#include <string.h>

enum {
    WIDE_BANDS = 16,
    STRIP_PRODUCTS = 24, // rows of a matrix product: enough to pay for fetching the weights
};

// One matrix product per position, each with a row per tile or pixel.
typedef struct {
    int kernel_rows, positions;
    int per_row;    // rows of a product that one row of the image gives
    Packed filters; // the first position's
    size_t filter_stride;
} Products;

static Products products_of(const Convolution *conv) {
    const bool wide = conv->bands >= WIDE_BANDS;
    const int kernel_rows = tap_count(conv->missing_rows) / 3;
    const int depth = kernel_rows * conv->inputs * (wide ? 1 : 3);
    // Winograd's transforms magnify rounding errors, but a direct product is fine in bytes.
    const Dtype dtype = !wide && conv->dtype == DTYPE_BF16 ? DTYPE_INT8 : conv->dtype;
    return (Products){kernel_rows,
                      wide ? LINE_POSITIONS : 1,
                      wide ? CEIL_DIV(conv->bands, TILE) : conv->bands,
                      {conv->packed, depth, conv->outputs, dtype, 0},
                      packed_size(depth, conv->outputs, dtype)};
}

// Reduced precision is packed by way of one panel of floats per position, which follow the filters.
size_t row_convolution_packed_size(const Convolution *conv) {
    const Products p = products_of(conv);
    return p.positions * (p.filter_stride +
                          (p.filters.dtype == DTYPE_FP32 ? 0 : (size_t)p.filters.depth * PANEL));
}

// Fills panels [positions][depth][PANEL], `stride` floats apart, for the outputs from `first` on.
static void fill_panels(const Convolution *conv, const Products *p, const float *weights,
                        const float *scale, int first, float *panels, size_t stride) {
    const size_t inputs = conv->inputs;
    for (size_t input = 0; input < inputs; input++) {
        for (size_t row = 0; row < (size_t)p->kernel_rows; row++) {
            float taps[3][PANEL];
            for (size_t o = first; o < (size_t)first + PANEL; o++)
                for (int j = 0; j < 3; j++)
                    taps[j][o - first] =
                        weights[((o * inputs + input) * p->kernel_rows + row) * 3 + j] *
                        (scale ? scale[o] : 1);
            if (p->positions > 1)
                KERNELS(row_kernels)
                    ->filters(taps[0], panels + (row * inputs + input) * PANEL, stride);
            else
                for (size_t j = 0; j < 3; j++)
                    memcpy(panels + ((row * 3 + j) * inputs + input) * PANEL, taps[j],
                           sizeof taps[j]);
        }
    }
}

void row_convolution_pack(const Convolution *conv, const float *weights, const float *scale) {
    const Products p = products_of(conv);
    const size_t panel_size = (size_t)p.filters.depth * PANEL;
    float *floats = conv->packed + p.positions * p.filter_stride;
    for (int first = 0; first < conv->outputs; first += PANEL) {
        Packed panel = p.filters;
        panel.columns = PANEL;
        panel.values += packed_size(panel.depth, first, panel.dtype);
        if (panel.dtype == DTYPE_FP32) {
            fill_panels(conv, &p, weights, scale, first, panel.values, p.filter_stride);
            continue;
        }
        fill_panels(conv, &p, weights, scale, first, floats, panel_size);
        for (int at = 0; at < p.positions; at++, panel.values += p.filter_stride)
            packed_fill(&panel, floats + at * panel_size, PANEL, 1);
    }
}

int row_convolution_strip_rows(const Convolution *conv) {
    return 2 * CEIL_DIV(STRIP_PRODUCTS, 2 * products_of(conv).per_row);
}

// The inputs and the sums of every position, and one position's inputs at reduced precision.
size_t row_convolution_scratch_size(const Convolution *conv) {
    const Products p = products_of(conv);
    const size_t count = (size_t)row_convolution_strip_rows(conv) * p.per_row;
    return (p.positions + 1) * (count * (p.filters.depth + conv->outputs) + 2 * PANEL);
}

// Gives each pixel of a row, or of zeros, with its two neighbours: to [bands][depth].
static void gather_row(const float *row, int bands, size_t channels, float *to, int depth) {
    for (int band = 0; band < bands; band++, to += depth) {
        const int first = MAX(band - 1, 0), end = MIN(band + 2, bands);
        if (!row || end - first < 3)
            memset(to, 0, 3 * channels * sizeof(float));
        if (row)
            memcpy(to + (first - band + 1) * channels, row + first * channels,
                   (end - first) * channels * sizeof(float));
    }
}

void row_convolution_forward(const Convolution *conv, const float *image, const Strip *strip,
                             const float *bias, float *out, float *scratch) {
    const RowKernels *kernels = KERNELS(row_kernels);
    const Products p = products_of(conv);
    const int depth = p.filters.depth, bands = conv->bands;
    const size_t count = (size_t)strip->rows * p.per_row;
    // The extra cache line keeps the positions from sharing cache sets.
    const size_t in_stride = count * depth + PANEL, sum_stride = count * conv->outputs + PANEL;
    float *sums = scratch + p.positions * in_stride, *converted = sums + p.positions * sum_stride;

    for (int row = 0; row < strip->rows; row++) {
        float *to = scratch + (size_t)row * p.per_row * depth;
        for (int tap = 0; tap < p.kernel_rows; tap++, to += depth / p.kernel_rows) {
            const int from = strip->first + row + first_tap(conv->missing_rows) / 3 + tap - 1;
            const float *values = from >= 0 && from < strip->frames
                                      ? image + (size_t)from * bands * conv->inputs
                                      : NULL;
            if (p.positions > 1)
                kernels->input(values, bands, conv->inputs, to, depth, in_stride);
            else
                gather_row(values, bands, conv->inputs, to, depth);
        }
    }
    if (p.positions == 1) {
        packed_multiply_groups(&p.filters, scratch, strip->rows, p.per_row, bias, out, converted);
        return;
    }
    Packed filters = p.filters;
    for (int at = 0; at < p.positions; at++, filters.values += p.filter_stride)
        packed_multiply_groups(&filters, scratch + at * in_stride, strip->rows, p.per_row, NULL,
                               sums + at * sum_stride, converted);
    for (size_t row = 0; row < (size_t)strip->rows; row++)
        kernels->output(sums + row * p.per_row * conv->outputs, sum_stride, bands, conv->outputs,
                        bias, out + row * bands * conv->outputs);
}
