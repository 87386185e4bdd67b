#include "kernel/row_convolution.h"

#include "kernel/winograd_lines.h"

static void input(const float *row, int bands, int channels, float *to, int depth, size_t stride) {
    for (int first = -1; first + 1 < bands; first += TILE, to += depth) {
        for (int c = 0; c < channels; c += LANES) {
            Vec line[LINE_POSITIONS], result[LINE_POSITIONS];
            UNROLL for (int j = 0; j < LINE_POSITIONS; j++) {
                const int band = first + j;
                line[j] =
                    row && band >= 0 && band < bands ? load(row + band * channels + c) : splat(0);
            }
            input_1d(line, result, 1);
            UNROLL for (int j = 0; j < LINE_POSITIONS; j++) store(to + j * stride + c, result[j]);
        }
    }
}

static void output(const float *from, size_t stride, int bands, int channels, const float *bias,
                   float *out) {
    for (int first = 0; first < bands; first += TILE) {
        for (int c = 0; c < channels; c += LANES, from += LANES) {
            Vec line[LINE_POSITIONS], result[TILE];
            UNROLL for (int j = 0; j < LINE_POSITIONS; j++) line[j] = load(from + j * stride);
            output_1d(line, result, 1);
            UNROLL for (int j = 0; j < TILE; j++) {
                if (first + j < bands)
                    store(out + (first + j) * channels + c, result[j] + load(bias + c));
            }
        }
    }
}

static void filters(const float *taps, float *to, size_t stride) {
    for (int c = 0; c < PANEL; c += LANES) {
        Vec line[3], result[LINE_POSITIONS];
        UNROLL for (int j = 0; j < 3; j++) line[j] = load(taps + j * PANEL + c);
        filter_1d(line, result, 1);
        UNROLL for (int j = 0; j < LINE_POSITIONS; j++) store(to + j * stride + c, result[j]);
    }
}

const RowKernels VARIANT_NAME(row_kernels) = {input, output, filters};
