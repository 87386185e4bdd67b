#include "kernel/winograd.h"

#include "kernel/convert.h"
#include "kernel/dtypes.h"
#include "kernel/winograd_lines.h"

// Bit i is set if start + i lies in 0 .. size - 1, for i below 6.
INLINE unsigned inside(int start, int size) {
    unsigned before_end = size - start >= 6 ? 63 : (1u << (size - start)) - 1;
    return start < 0 ? before_end & ~1u : before_end;
}

// The image's value at `at` is the tile's corner, which may lie outside it.
INLINE void input_tile(const float *image, ptrdiff_t at, ptrdiff_t row_stride, int channels,
                       unsigned rows, unsigned bands, float *to, const Tiles *tiles,
                       const Dtype dtype, const bool narrow) {
    Vec half[6][6], line[6];
    UNROLL for (int j = 0; j < 6; j++) {
        UNROLL for (int i = 0; i < 6; i++) line[i] =
            rows >> i & bands >> j & 1 ? load(image + (at + i * row_stride)) : splat(0);
        input_1d(line, &half[0][0] + j, 6);
        at += channels;
    }
    UNROLL for (int i = 0; i < 6; i++) {
        input_across(half[i], line, narrow);
        UNROLL for (int j = 0; j < across(narrow); j++, to += tiles->stride) {
            if (dtype == DTYPE_BF16)
                store_paired(to, line[j]);
            else if (dtype == DTYPE_INT16)
                store_int16(to, line[j] * (1 / tiles->scale));
            else
                store(to, line[j]);
        }
    }
}

INLINE void input_as(const float *image, Strip strip, Tiles tiles, const Dtype dtype) {
    ptrdiff_t row_stride = strip.bands * strip.channels;
    float *to = tiles.values;
    for (int row = strip.first - 1; row + 1 < strip.first + strip.rows; row += TILE) {
        for (int band = -1; band + 1 < strip.bands; band += TILE) {
            unsigned rows = inside(row, strip.frames), bands = inside(band, strip.bands);
            ptrdiff_t at = row * row_stride + band * strip.channels;
            for (int c = 0; c < strip.channels; c += LANES, to += word_count(dtype, LANES)) {
                if (is_narrow(strip.bands))
                    input_tile(image, at + c, row_stride, strip.channels, rows, bands, to, &tiles,
                               dtype, true);
                else if (rows == 63)
                    input_tile(image, at + c, row_stride, strip.channels, 63, bands, to, &tiles,
                               dtype, false);
                else
                    input_tile(image, at + c, row_stride, strip.channels, rows, bands, to, &tiles,
                               dtype, false);
            }
        }
    }
}

static void input(const float *image, const Strip *strip, const Tiles *to) {
    if (HAS_BF16 && to->dtype == DTYPE_BF16)
        input_as(image, *strip, *to, DTYPE_BF16);
    else if (HAS_INT16 && to->dtype == DTYPE_INT16)
        input_as(image, *strip, *to, DTYPE_INT16);
    else
        input_as(image, *strip, *to, DTYPE_FP32);
}

INLINE void output_tile(const float *from, size_t stride, Vec bias, int rows, int bands, float *out,
                        ptrdiff_t row_stride, int channels, bool add, const bool narrow) {
    Vec half[TILE][6], line[6];
    UNROLL for (int i = 0; i < 6; i++) {
        UNROLL for (int j = 0; j < across(narrow); j++, from += stride) line[j] = load(from);
        output_across(line, &half[0][0] + i, 6, narrow);
    }
    const int columns = narrow ? 2 : TILE;
    UNROLL for (int j = 0; j < columns; j++) {
        output_1d(half[j], line, 1);
        UNROLL for (int i = 0; i < TILE; i++) {
            if (i < rows && j < bands) {
                float *to = out + i * row_stride + j * channels;
                store(to, line[i] + (add ? load(to) : bias));
            }
        }
    }
}

static void output(const Tiles *tiles, const Strip *strip, const float *bias, bool add,
                   float *out) {
    const int channels = strip->channels;
    const ptrdiff_t row_stride = strip->bands * channels;
    const float *from = tiles->values;
    for (int row = 0; row < strip->rows; row += TILE) {
        for (int band = 0; band < strip->bands; band += TILE) {
            int rows = strip->rows - row, bands = strip->bands - band;
            for (int c = 0; c < tiles->channels; c += LANES, from += LANES) {
                Vec shift = bias ? load(bias + c) : splat(0);
                float *to = out + row * row_stride + band * channels + c;
                if (rows >= TILE && bands >= TILE && !add)
                    output_tile(from, tiles->stride, shift, TILE, TILE, to, row_stride, channels,
                                false, false);
                else if (is_narrow(strip->bands))
                    output_tile(from, tiles->stride, shift, rows, bands, to, row_stride, channels,
                                add, true);
                else
                    output_tile(from, tiles->stride, shift, rows, bands, to, row_stride, channels,
                                add, false);
            }
        }
    }
}

INLINE void output_gradient_tile(const float *from, ptrdiff_t row_stride, int channels, int rows,
                                 int bands, float *to, size_t stride, const bool narrow) {
    Vec half[6][TILE], line[6];
    UNROLL for (int j = 0; j < TILE; j++) {
        UNROLL for (int i = 0; i < TILE; i++) line[i] =
            i < rows && j < bands ? load(from + i * row_stride + j * channels) : splat(0);
        output_gradient_1d(line, &half[0][0] + j, TILE);
    }
    UNROLL for (int i = 0; i < 6; i++) {
        output_gradient_across(half[i], line, narrow);
        UNROLL for (int j = 0; j < across(narrow); j++, to += stride) store(to, line[j]);
    }
}

INLINE void output_gradient_as(const float *gradient, const Strip *strip, const Tiles *tiles,
                               const bool narrow) {
    const int channels = strip->channels;
    const ptrdiff_t row_stride = strip->bands * channels;
    float *to = tiles->values;
    for (int row = 0; row < strip->rows; row += TILE)
        for (int band = 0; band < strip->bands; band += TILE)
            for (int c = 0; c < channels; c += LANES, to += LANES)
                output_gradient_tile(gradient + row * row_stride + band * channels + c, row_stride,
                                     channels, strip->rows - row, strip->bands - band, to,
                                     tiles->stride, narrow);
}

static void output_gradient(const float *gradient, const Strip *strip, const Tiles *tiles) {
    if (is_narrow(strip->bands))
        output_gradient_as(gradient, strip, tiles, true);
    else
        output_gradient_as(gradient, strip, tiles, false);
}

// Fills filters->panel, [taps][inputs][PANEL], for the outputs from `first` on.
static void gather_filters(const Filters *filters, int first) {
    const int taps = tap_count(filters->missing_rows);
    Columns columns = {.channels = filters->inputs, taps};
    for (int j = 0; j < PANEL; j++) {
        columns.values[j] = filters->values + (size_t)(first + j) * filters->output_stride;
        columns.scales[j] = filters->scale ? filters->scale[first + j] : 1;
    }
    if (filters->input_stride == taps) {
        KERNELS(convert_kernels)->gather(&columns, filters->panel);
        return;
    }
    for (size_t input = 0; input < (size_t)filters->inputs; input++)
        for (size_t tap = 0; tap < (size_t)taps; tap++)
            UNROLL for (int j = 0; j < PANEL; j++)
                filters->panel[(tap * filters->inputs + input) * PANEL + j] =
                columns.values[j][input * filters->input_stride + tap] * columns.scales[j];
}

// The filters from input `from` to LANES outputs from `first` on, out of their gathered panel.
static void filter_tile(const Filters *filters, int from, int first, Vec tile[MAX_POSITIONS]) {
    const float *taps = filters->panel + from * PANEL + first % PANEL;
    Vec half[6][3], line[3];
    UNROLL for (int j = 0; j < 3; j++) {
        UNROLL for (int i = 0; i < 3; i++) {
            int tap = (filters->flipped ? TAPS - 1 - (3 * i + j) : 3 * i + j) -
                      first_tap(filters->missing_rows);
            line[i] = tap >= 0 && tap < tap_count(filters->missing_rows)
                          ? load(taps + (size_t)tap * filters->inputs * PANEL)
                          : splat(0);
        }
        filter_1d(line, &half[0][0] + j, 3);
    }
    const bool narrow = is_narrow(filters->bands);
    UNROLL for (int i = 0; i < 6; i++) filter_across(half[i], tile + across(narrow) * i, narrow);
}

// At each position, the scales of the int16 weights of LANES outputs from `first` on.
static void filter_scales(const Filters *filters, int first, Vec scales[MAX_POSITIONS]) {
    const int positions = position_count(filters->bands);
    Vec tile[MAX_POSITIONS], sums[MAX_POSITIONS] = {0}, largest[MAX_POSITIONS] = {0};
    for (int k = 0; k < filters->inputs; k++) {
        filter_tile(filters, k, first, tile);
        for (int at = 0; at < positions; at++) {
            sums[at] += magnitude(tile[at]);
            largest[at] = greater(largest[at], magnitude(tile[at]));
        }
    }
    for (int at = 0; at < positions; at++)
        for (int lane = 0; lane < LANES; lane++)
            scales[at][lane] = int16_scale(sums[at][lane], largest[at][lane]);
}

static void transform_filters(const Filters *filters, Dtype dtype, float *to, size_t stride) {
    const int depth = word_count(dtype, filters->inputs),
              positions = position_count(filters->bands);
    for (int first = 0; first < filters->outputs; first += LANES) {
        float *column =
            to + first / PANEL * packed_size(filters->inputs, PANEL, dtype) + first % PANEL;
        Vec tile[MAX_POSITIONS], second[MAX_POSITIONS], factors[MAX_POSITIONS];
        if (first % PANEL == 0)
            gather_filters(filters, first);
        if (dtype == DTYPE_INT16) {
            filter_scales(filters, first, factors);
            for (int at = 0; at < positions; at++) {
                store(column + depth * PANEL + at * stride, factors[at]);
                factors[at] = 1 / factors[at];
            }
        }
        for (int k = 0; k < depth; k++) {
            filter_tile(filters, dtype == DTYPE_FP32 ? k : 2 * k, first, tile);
            if (dtype != DTYPE_FP32)
                filter_tile(filters, 2 * k + 1, first, second);
            for (int at = 0; at < positions; at++)
                store(column + k * PANEL + at * stride,
                      dtype == DTYPE_BF16 ? pair_lanes(tile[at], second[at])
                      : dtype == DTYPE_INT16
                          ? int16_lanes(tile[at] * factors[at], second[at] * factors[at])
                          : tile[at]);
        }
    }
}

INLINE void filter_gradient_as(const Tiles *tiles, int inputs, int missing_rows, float *gradient,
                               const bool narrow) {
    const int count = tap_count(missing_rows), skipped = first_tap(missing_rows);
    for (int input = 0; input < inputs; input++) {
        for (int first = 0; first < tiles->channels; first += LANES) {
            const float *from = tiles->values + input * tiles->channels + first;
            Vec half[3][6], line[6], taps[TAPS];
            UNROLL for (int i = 0; i < 6; i++) {
                UNROLL for (int j = 0; j < across(narrow); j++, from += tiles->stride) line[j] =
                    load(from);
                filter_gradient_across(line, &half[0][0] + i, 6, narrow);
            }
            UNROLL for (int j = 0; j < 3; j++) filter_gradient_1d(half[j], taps + j, 3);
            for (int lane = 0; lane < LANES; lane++)
                for (int tap = 0; tap < count; tap++)
                    gradient[((first + lane) * inputs + input) * count + tap] +=
                        taps[skipped + tap][lane];
        }
    }
}

static void filter_gradient(const Tiles *tiles, int bands, int inputs, int missing_rows,
                            float *gradient) {
    if (is_narrow(bands))
        filter_gradient_as(tiles, inputs, missing_rows, gradient, true);
    else
        filter_gradient_as(tiles, inputs, missing_rows, gradient, false);
}

const WinogradKernels VARIANT_NAME(winograd_kernels) = {input, output, output_gradient,
                                                        transform_filters, filter_gradient};
