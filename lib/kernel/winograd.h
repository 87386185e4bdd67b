// The transforms of Winograd's F(4x4, 3x3). A 6x6 tile of input gives 4x4 outputs through 36
// products in place of 144: one matrix product over the channels at each of its 36 positions.
// An image of one or two bands would leave half of a tile empty, so it takes Karatsuba's three
// products across the bands in place of six, and has 18 positions.
#pragma once

#include <stddef.h>

#include "kernel/gemm.h"

enum { TILE = 4, MAX_POSITIONS = 36, TAPS = 9 };
enum { INPUT_GAIN = 30 }; // no transformed input is so many times larger than the image's largest

// A filter may lack the next row, as a causal one does, or both that and the row before. It has the
// taps from first_tap on.
static inline int tap_count(int missing_rows) {
    return TAPS - 3 * missing_rows;
}

static inline int first_tap(int missing_rows) {
    return missing_rows == 2 ? 3 : 0;
}

static inline bool is_narrow(int bands) {
    return bands <= 2;
}

static inline int position_count(int bands) {
    return is_narrow(bands) ? MAX_POSITIONS / 2 : MAX_POSITIONS;
}

// Rows first .. first + rows - 1 of an image [frames][bands][channels]; `first` is a multiple of
// TILE and `channels` of 16.
typedef struct {
    int frames, bands, channels;
    int first, rows;
} Strip;

// [positions][tiles][channels], with `stride` floats from one position to the next.
typedef struct {
    float *values;
    size_t stride;
    int channels;
    Dtype dtype; // of neighbouring channels: fp32, bf16 or int16
    float scale; // of int16
} Tiles;

// 3x3 filters: tap t from input i to output o is at i * input_stride + o * output_stride + t.
typedef struct {
    const float *values;
    int bands; // of the images
    int inputs, outputs, input_stride, output_stride;
    bool flipped;       // the taps are read backwards
    const float *scale; // [outputs] or NULL
    int missing_rows;   // whose taps are not stored, and count as 0
    float *panel;       // scratch: TAPS * inputs * PANEL floats
} Filters;

typedef struct {
    // Reads the whole image's strip and its border, with zeros outside the image.
    void (*input)(const float *image, const Strip *strip, const Tiles *to);
    // Writes or adds from->channels channels of `out`, which starts at the strip's first row.
    void (*output)(const Tiles *from, const Strip *strip, const float *bias, bool add, float *out);
    // The transpose of `output`.
    void (*output_gradient)(const float *gradient, const Strip *strip, const Tiles *to);
    // Fills one Packed matrix [inputs][outputs] per position, `stride` floats apart.
    void (*filters)(const Filters *filters, Dtype dtype, float *to, size_t stride);
    // The transpose of `filters`: adds tiles [inputs][outputs] to gradient [outputs][inputs][taps].
    void (*filter_gradient)(const Tiles *from, int bands, int inputs, int missing_rows,
                            float *gradient);
} WinogradKernels;

DECLARE_VARIANTS(WinogradKernels, winograd_kernels);
