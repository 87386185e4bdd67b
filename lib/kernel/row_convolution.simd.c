#include "kernel/row_convolution.h"

#include "kernel/dtypes.h"
#include "kernel/winograd_lines.h"

INLINE void input_as(const float *row, int bands, int channels, float factor, float *to, int words,
                     size_t stride, const bool as_int16) {
    for (int first = -1; first + 1 < bands; first += TILE, to += words) {
        for (int c = 0; c < channels; c += LANES) {
            Vec line[LINE_POSITIONS], result[LINE_POSITIONS];
            UNROLL for (int j = 0; j < LINE_POSITIONS; j++) {
                const int band = first + j;
                line[j] =
                    row && band >= 0 && band < bands ? load(row + band * channels + c) : splat(0);
            }
            input_1d(line, result, 1);
            UNROLL for (int j = 0; j < LINE_POSITIONS; j++) {
                if (as_int16)
                    store_int16(to + j * stride + c / 2, result[j] * factor);
                else
                    store(to + j * stride + c, result[j]);
            }
        }
    }
}

static void input(const float *row, int bands, int channels, Quantisation as, float *to, int words,
                  size_t stride) {
    if (HAS_INT16 && as.dtype == DTYPE_INT16)
        input_as(row, bands, channels, 1 / as.scale, to, words, stride, true);
    else
        input_as(row, bands, channels, 1, to, words, stride, false);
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

static void filters(const float *taps, size_t count, float *to) {
    for (size_t c = 0; c < count; c += LANES) {
        Vec line[3], result[LINE_POSITIONS];
        UNROLL for (int j = 0; j < 3; j++) line[j] = load(taps + j * count + c);
        filter_1d(line, result, 1);
        UNROLL for (int j = 0; j < LINE_POSITIONS; j++) store(to + j * count + c, result[j]);
    }
}

const RowKernels VARIANT_NAME(row_kernels) = {input, output, filters};
