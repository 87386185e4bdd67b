#include "kernel/depthwise.h"

#include "base/memory.h"
#include "kernel/vector.h"

enum { MAX_BLOCK = 4 }; // neighbouring outputs that share their loads

// Along the width. Where these are constants, the loops below unroll whole.
typedef struct {
    int size, stride, dilation, block;
    bool one_input;
} Form;

// The kernel's rows that lie inside the image, from the first of them.
typedef struct {
    const float *pixels, *weights;
    ptrdiff_t pixel_row;
    int count, width;
} Rows;

// A block of outputs, whose first tap is at input column `left`. At an edge, some taps lie outside
// the image, or only the first `count` outputs are wanted.
INLINE void block_forward(const Depthwise *conv, const Rows *rows, const Form form, int left,
                          int count, const bool edge, float *out) {
    const ptrdiff_t channels = conv->channels, padded = ROUND_UP(channels, 16);
    const ptrdiff_t pixel = form.one_input ? 1 : channels;
    const int span = (form.block - 1) * form.stride + form.size;
    const Vec low = splat(conv->low), high = splat(conv->high);
    for (ptrdiff_t c = 0; c < channels; c += LANES) {
        Vec sums[MAX_BLOCK];
        UNROLL for (int b = 0; b < form.block; b++) sums[b] = load(conv->weights + c);
        const float *weights = rows->weights + c;
        ptrdiff_t first = left * pixel + (form.one_input ? 0 : c);
        for (int i = 0; i < rows->count;
             i++, first += rows->pixel_row, weights += form.size * padded) {
            UNROLL for (int x = 0; x < span; x++) {
                if (edge && (unsigned)(left + x * form.dilation) >= (unsigned)rows->width)
                    continue;
                const float *from = rows->pixels + (first + x * form.dilation * pixel);
                const Vec value = form.one_input ? splat(*from) : load(from);
                UNROLL for (int b = 0; b < form.block; b++) {
                    const int tap = x - b * form.stride;
                    if (tap >= 0 && tap < form.size)
                        sums[b] += value * load(weights + tap * padded);
                }
            }
        }
        UNROLL for (int b = 0; b < form.block; b++) {
            if (!edge || b < count)
                store_first(out + b * channels + c, lesser(high, greater(low, sums[b])),
                            (int)(channels - c));
        }
    }
}

INLINE void row_forward(const Depthwise *conv, const Rows *rows, const Form form, int column,
                        int count, float *out) {
    const int reach = (form.block - 1) * form.stride + (form.size - 1) * form.dilation + 1;
    for (int done = 0; done < count; done += form.block, out += form.block * conv->channels) {
        const int left = (column + done) * form.stride - conv->padding[1];
        if (form.block > 1 && left >= 0 && left + reach <= rows->width &&
            count - done >= form.block)
            block_forward(conv, rows, form, left, form.block, false, out);
        else
            block_forward(conv, rows, form, left, count - done, true, out);
    }
}

static void forward(const Depthwise *settings, const Image *image, int row, int column, int count,
                    float *out) {
    const Depthwise conv = *settings; // a copy, which no store can change
    const int top = row * conv.stride[0] - conv.padding[0], down = conv.dilation[0];
    const int first = top < 0 ? CEIL_DIV(-top, down) : 0;
    const int end = MIN(conv.size[0], CEIL_DIV(MAX(image->height - top, 0), down));
    const ptrdiff_t row_size = (ptrdiff_t)image->width * (conv.one_input ? 1 : conv.channels);
    Rows rows = {.pixel_row = row_size * down, .count = end - first, .width = image->width};
    rows.pixels = image->values + (rows.count > 0 ? (top + first * down) * row_size : 0);
    rows.weights = conv.weights + (ptrdiff_t)(1 + (rows.count > 0 ? first * conv.size[1] : 0)) *
                                      ROUND_UP(conv.channels, 16);

    static const Form usual[] = {{3, 1, 1, MAX_BLOCK, false}, {3, 2, 1, MAX_BLOCK, false},
                                 {5, 1, 1, MAX_BLOCK, false}, {5, 2, 1, MAX_BLOCK, false},
                                 {3, 1, 1, MAX_BLOCK, true},  {3, 2, 1, MAX_BLOCK, true}};
    const Form form = {conv.size[1], conv.stride[1], conv.dilation[1], 1, conv.one_input};
    UNROLL for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (form.size == usual[i].size && form.stride == usual[i].stride && form.dilation == 1 &&
            form.one_input == usual[i].one_input) {
            row_forward(&conv, &rows, usual[i], column, count, out);
            return;
        }
    }
    row_forward(&conv, &rows, form, column, count, out);
}

const DepthwiseKernels VARIANT_NAME(depthwise_kernels) = {forward};
