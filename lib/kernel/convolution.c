#include "kernel/convolution.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/row_convolution.h"

enum {
    OUTPUT_BLOCK = 64,   // outputs taken through all positions at once, to bound the temporaries
    STRIP_TILES = 48,    // enough to pay for fetching the filters, few enough for the L2 cache
    PATCH_FLOATS = 4096, // of output per strip of a one-channel convolution
};

// An odd number of cache lines, so that the positions do not share cache sets.
static size_t position_stride(size_t floats) {
    return (CEIL_DIV(floats, PANEL) | 1) * PANEL;
}

static size_t filter_stride(const Convolution *conv) {
    return position_stride(packed_size(conv->inputs, conv->outputs, conv->dtype));
}

static int tile_count(int rows, int bands) {
    return CEIL_DIV(rows, TILE) * CEIL_DIV(bands, TILE);
}

static Tiles tiles_at(float *values, int count, int channels, Dtype dtype) {
    return (Tiles){values, position_stride((size_t)count * word_count(dtype, channels)), channels,
                   dtype, 0};
}

// The patches of one input channel go row by row as they are.
static bool takes_row_kernels(const Convolution *conv) {
    return (conv->by_rows || conv->dtype == DTYPE_INT8) && conv->inputs > 1;
}

static size_t filters_size(const Convolution *conv) {
    return conv->inputs == 1 ? (size_t)TAPS * conv->outputs
                             : position_count(conv->bands) * filter_stride(conv);
}

// Scratch for packing follows the filters.
size_t convolution_packed_size(const Convolution *conv) {
    if (takes_row_kernels(conv))
        return row_convolution_packed_size(conv);
    return filters_size(conv) + (size_t)TAPS * conv->inputs * PANEL;
}

void convolution_pack(const Convolution *conv, const float *weights, const float *scale) {
    const int taps = tap_count(conv->missing_rows);
    if (takes_row_kernels(conv)) {
        row_convolution_pack(conv, weights, scale);
        return;
    }
    if (conv->inputs > 1) {
        Filters filters = {weights,
                           conv->bands,
                           conv->inputs,
                           conv->outputs,
                           taps,
                           conv->inputs * taps,
                           .scale = scale,
                           .missing_rows = conv->missing_rows,
                           .panel = conv->packed + filters_size(conv)};
        KERNELS(winograd_kernels)
            ->filters(&filters, conv->dtype, conv->packed, filter_stride(conv));
        return;
    }
    for (int tap = 0; tap < TAPS; tap++)
        for (int o = 0; o < conv->outputs; o++)
            conv->packed[tap * conv->outputs + o] =
                tap < taps ? weights[o * taps + tap] * (scale ? scale[o] : 1) : 0;
}

void convolution_pack_transposed(const Convolution *conv, const float *weights) {
    const int taps = tap_count(conv->missing_rows);
    Filters filters = {weights,
                       conv->bands,
                       conv->inputs,
                       conv->outputs,
                       conv->outputs * taps,
                       taps,
                       .flipped = true,
                       .missing_rows = conv->missing_rows,
                       .panel = conv->packed + filters_size(conv)};
    KERNELS(winograd_kernels)->filters(&filters, conv->dtype, conv->packed, filter_stride(conv));
}

int convolution_strip_rows(const Convolution *conv) {
    if (takes_row_kernels(conv))
        return row_convolution_strip_rows(conv);
    if (conv->inputs == 1)
        return 2 * CEIL_DIV(PATCH_FLOATS, 2 * conv->bands * conv->outputs);
    // Small filters stay in the L2 cache, and a short strip leaves them the room.
    const bool is_small = conv->dtype == DTYPE_INT16 && conv->inputs <= 64;
    return TILE * CEIL_DIV(STRIP_TILES / (is_small ? 2 : 1), tile_count(1, conv->bands));
}

size_t convolution_scratch_size(const Convolution *conv) {
    if (takes_row_kernels(conv))
        return row_convolution_scratch_size(conv);
    int rows = convolution_strip_rows(conv);
    if (conv->inputs == 1)
        return ROUND_UP((size_t)TAPS * rows * conv->bands, PANEL);
    size_t tiles = tile_count(rows, conv->bands);
    // int16 is never trained, and so needs no more than the forward pass does.
    const size_t words = conv->dtype == DTYPE_INT16
                             ? conv->inputs / 2 + MIN(conv->outputs, OUTPUT_BLOCK)
                             : conv->inputs + conv->outputs;
    return (position_count(conv->bands) + 1) * (tiles * words + 4 * PANEL);
}

Strip convolution_strip(const Convolution *conv, int frames, int first) {
    int rows = convolution_strip_rows(conv);
    return (Strip){frames, conv->bands, conv->inputs, first, MIN(rows, frames - first)};
}

// patches [TAPS][rows][bands]: the strip, shifted once per tap.
static void gather_patches(const float *image, const Strip *strip, float *patches) {
    int bands = strip->bands;
    for (int tap = 0; tap < TAPS; tap++) {
        int shift = tap % 3 - 1, from = strip->first + tap / 3 - 1;
        for (int row = from; row < from + strip->rows; row++, patches += bands) {
            if (row < 0 || row >= strip->frames) {
                memset(patches, 0, bands * sizeof(float));
                continue;
            }
            patches[0] = patches[bands - 1] = 0;
            memcpy(patches + (shift < 0), image + row * bands + (shift > 0),
                   (bands - (shift != 0)) * sizeof(float));
        }
    }
}

// Of all that the strip's tiles read.
static float largest_input(const float *image, const Strip *strip) {
    const size_t row_size = (size_t)strip->bands * strip->channels;
    const int first = MAX(strip->first - 1, 0);
    const int end = MIN(strip->first + strip->rows + 1, strip->frames);
    return KERNELS(convert_kernels)->largest(image + first * row_size, (end - first) * row_size);
}

static void winograd_forward(const Convolution *conv, const float *image, const Strip *strip,
                             const float *bias, bool add, float *out, float *scratch) {
    const WinogradKernels *winograd = KERNELS(winograd_kernels);
    const int count = tile_count(strip->rows, conv->bands), positions = position_count(conv->bands);
    Tiles in = tiles_at(scratch, count, conv->inputs, conv->dtype);
    if (conv->dtype == DTYPE_INT16)
        in.scale = largest_input(image, strip) * INPUT_GAIN / INT16_MAX;
    winograd->input(image, strip, &in);

    Strip out_strip = *strip;
    out_strip.channels = conv->outputs;
    for (int first = 0; first < conv->outputs; first += OUTPUT_BLOCK) {
        int width = MIN(OUTPUT_BLOCK, conv->outputs - first);
        Tiles sums = tiles_at(scratch + positions * in.stride, count, width, DTYPE_FP32);
        Packed filters = {conv->packed + packed_size(conv->inputs, first, conv->dtype),
                          conv->inputs, width, .dtype = conv->dtype};
        Gemm gemm = packed_gemm(&filters, in.values, count, sums.values);
        gemm.a_scale = in.scale;
        multiply_positions(gemm, positions, in.stride, filter_stride(conv), sums.stride);
        winograd->output(&sums, &out_strip, bias ? bias + first : NULL, add, out + first);
    }
}

void convolution_forward(const Convolution *conv, const float *image, const Strip *strip,
                         const float *bias, bool add, float *out, float *scratch) {
    if (takes_row_kernels(conv)) {
        row_convolution_forward(conv, image, strip, bias, out, scratch);
        return;
    }
    if (conv->inputs > 1) {
        winograd_forward(conv, image, strip, bias, add, out, scratch);
        return;
    }
    int pixels = strip->rows * conv->bands;
    gather_patches(image, strip, scratch);
    Gemm gemm = plain_gemm(pixels, TAPS, conv->outputs, scratch, conv->packed, out);
    transpose_a(&gemm);
    gemm.bias = bias;
    gemm.add = add;
    KERNELS(gemm_kernels)->multiply(&gemm);
}

size_t convolution_sums_size(const Convolution *conv) {
    Convolution of_floats = *conv;
    of_floats.dtype = DTYPE_FP32;
    return filters_size(&of_floats);
}

void convolution_sum_strip(const Convolution *conv, const float *image, const Strip *strip,
                           const float *out_gradient, float *sums, float *scratch) {
    if (conv->inputs == 1) {
        static const float ones[PANEL] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
        int pixels = strip->rows * conv->bands;
        gather_patches(image, strip, scratch);
        Gemm gemm = plain_gemm(TAPS, pixels, conv->outputs, scratch, out_gradient, sums);
        gemm.add = true;
        if (!out_gradient) {
            gemm.b = ones;
            gemm.b_row = gemm.b_panel = 0;
        }
        KERNELS(gemm_kernels)->multiply(&gemm);
        return;
    }
    const int count = tile_count(strip->rows, conv->bands), positions = position_count(conv->bands);
    Tiles in = tiles_at(scratch, count, conv->inputs, DTYPE_FP32);
    Tiles out = tiles_at(in.values + positions * in.stride, count, conv->outputs, DTYPE_FP32);
    Tiles total = tiles_at(sums, conv->inputs, conv->outputs, DTYPE_FP32);
    Strip out_strip = *strip;
    out_strip.channels = conv->outputs;
    KERNELS(winograd_kernels)->input(image, strip, &in);
    KERNELS(winograd_kernels)->output_gradient(out_gradient, &out_strip, &out);
    for (int at = 0; at < positions; at++)
        add_outer_products(in.values + at * in.stride, conv->inputs, out.values + at * out.stride,
                           conv->outputs, count, conv->dtype == DTYPE_BF16,
                           sums + at * total.stride, out.values + positions * out.stride);
}

void convolution_add_sums(const Convolution *conv, float *sums, float *gradient) {
    const int taps = tap_count(conv->missing_rows);
    if (conv->inputs > 1) {
        Tiles total = tiles_at(sums, conv->inputs, conv->outputs, DTYPE_FP32);
        KERNELS(winograd_kernels)
            ->filter_gradient(&total, conv->bands, conv->inputs, conv->missing_rows, gradient);
        return;
    }
    for (int tap = 0; tap < taps; tap++)
        for (int o = 0; o < conv->outputs; o++)
            gradient[o * taps + tap] += sums[tap * conv->outputs + o];
}
