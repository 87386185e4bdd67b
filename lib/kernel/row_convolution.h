// The Convolution of convolution.h with `by_rows` set: a row's result does not depend, in any bit,
// on which rows are computed with it.
//
// A wide image takes Winograd's F(4, 3) across the bands, which halves the products and doubles the
// weights. A narrow one has too few pixels in a row to pay for fetching those, and is multiplied
// directly, as is any in int8.
#pragma once

#include "kernel/convert.h"
#include "kernel/convolution.h"

enum { LINE_POSITIONS = TILE + 2 };
enum { LINE_GAIN = 6 }; // no transformed input is so many times larger than the row's largest

typedef struct {
    // row [bands][channels], or zeros if it is NULL, to [LINE_POSITIONS][tiles][words], of which it
    // writes the first `channels` values. Positions are `stride` floats apart.
    void (*input)(const float *row, int bands, int channels, Quantisation as, float *to, int words,
                  size_t stride);
    // [LINE_POSITIONS][tiles][channels] + bias to out [bands][channels]
    void (*output)(const float *from, size_t stride, int bands, int channels, const float *bias,
                   float *out);
    // taps [3][count] to [LINE_POSITIONS][count]
    void (*filters)(const float *taps, size_t count, float *to);
} RowKernels;

DECLARE_VARIANTS(RowKernels, row_kernels);

size_t row_convolution_packed_size(const Convolution *conv);
void row_convolution_pack(const Convolution *conv, const float *weights, const float *scale);
int row_convolution_strip_rows(const Convolution *conv);
size_t row_convolution_scratch_size(const Convolution *conv);
void row_convolution_forward(const Convolution *conv, const float *image, const Strip *strip,
                             const float *bias, float *out, float *scratch);
