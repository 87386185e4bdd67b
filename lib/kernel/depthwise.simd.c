#include "kernel/depthwise.h"

#include "base/memory.h"
#include "kernel/vector.h"

enum {
    MAX_BLOCK = 4,    // neighbouring outputs that share their loads
    MAX_UNROLLED = 5, // the widest kernel that takes such blocks
};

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

// Which of a block's input columns lie outside the image. With EDGE_ANY each is tested, and the
// block may have fewer outputs.
enum { EDGE_FIRST = 1, EDGE_LAST = 2, EDGE_ANY = 4 };

// One vector of channels of a block of `count` outputs, whose first tap is at input column `left`.
INLINE void vector_forward(const Depthwise *conv, const Rows *rows, const Form form, const int edge,
                           int left, int count, ptrdiff_t c, float *out) {
    const ptrdiff_t channels = conv->channels, padded = ROUND_UP(channels, 16);
    const ptrdiff_t pixel = form.one_input ? 1 : channels;
    const int span = (form.block - 1) * form.stride + form.size;
    Vec sums[MAX_BLOCK];
    UNROLL for (int b = 0; b < form.block; b++) sums[b] = load(conv->weights + c);
    const float *weights = rows->weights + c;
    ptrdiff_t first = left * pixel + (form.one_input ? 0 : c);
    for (int i = 0; i < rows->count; i++, first += rows->pixel_row, weights += form.size * padded) {
        Vec taps[MAX_UNROLLED];
        UNROLL for (int j = 0; j < form.size * (form.block > 1); j++) {
            taps[j] = in_register(load(weights + j * padded));
        }
        UNROLL for (int x = edge & EDGE_FIRST; x < span - !!(edge & EDGE_LAST); x++) {
            if (edge == EDGE_ANY && (unsigned)(left + x * form.dilation) >= (unsigned)rows->width)
                continue;
            const float *from = rows->pixels + (first + x * form.dilation * pixel);
            const Vec value = in_register(form.one_input ? splat(*from) : load(from));
            UNROLL for (int b = 0; b < form.block; b++) {
                const int j = x - b * form.stride;
                if (j >= 0 && j < form.size)
                    sums[b] += value * (form.block > 1 ? taps[j] : load(weights + j * padded));
            }
        }
    }
    UNROLL for (int b = 0; b < form.block; b++) {
        if (edge != EDGE_ANY || b < count)
            store_first(out + b * channels + c,
                        lesser(splat(conv->high), greater(splat(conv->low), sums[b])),
                        (int)(channels - c));
    }
}

INLINE void block_forward(const Depthwise *conv, const Rows *rows, const Form form, const int edge,
                          int left, int count, float *out) {
    for (ptrdiff_t c = 0; c < conv->channels; c += LANES)
        vector_forward(conv, rows, form, edge, left, count, c, out);
}

INLINE void row_forward(const Depthwise *conv, const Rows *rows, const Form form, int column,
                        int count, float *out) {
    const int reach = (form.block - 1) * form.stride + (form.size - 1) * form.dilation + 1;
    const int most_outside = form.size == 3; // a wider kernel's edges take the general way
    for (; count > 0; count -= form.block, column += form.block) {
        const int left = column * form.stride - conv->padding[1];
        const int before = MAX(-left, 0), after = MAX(left + reach - rows->width, 0);
        if (form.block == 1 || count < form.block || MAX(before, after) > most_outside)
            block_forward(conv, rows, form, EDGE_ANY, left, count, out);
        else if (!most_outside || before + after == 0)
            block_forward(conv, rows, form, 0, left, count, out);
        else if (!after)
            block_forward(conv, rows, form, EDGE_FIRST, left, count, out);
        else if (!before)
            block_forward(conv, rows, form, EDGE_LAST, left, count, out);
        else
            block_forward(conv, rows, form, EDGE_FIRST | EDGE_LAST, left, count, out);
        out += MIN(count, form.block) * conv->channels;
    }
}

// Each usual form is a function of its own, since one large function is very slow to compile. They
// take copies of the settings, which no store can change.
typedef void RowForward(Depthwise conv, Rows rows, int column, int count, float *out);
#define ROW_FORWARD(name, ...)                                                                     \
    static NOINLINE void name(Depthwise conv, Rows rows, int column, int count, float *out) {      \
        row_forward(&conv, &rows, (Form){__VA_ARGS__}, column, count, out);                        \
    }
ROW_FORWARD(size3_stride1, 3, 1, 1, MAX_BLOCK, false)
ROW_FORWARD(size3_stride2, 3, 2, 1, MAX_BLOCK, false)
ROW_FORWARD(size5_stride1, 5, 1, 1, MAX_BLOCK, false)
ROW_FORWARD(size5_stride2, 5, 2, 1, MAX_BLOCK, false)
ROW_FORWARD(size3_stride1_one_input, 3, 1, 1, MAX_BLOCK, true)
ROW_FORWARD(size3_stride2_one_input, 3, 2, 1, MAX_BLOCK, true)
ROW_FORWARD(any_form, conv.size[1], conv.stride[1], conv.dilation[1], 1, conv.one_input)

static void forward(const Depthwise *conv, const Image *image, int row, int column, int count,
                    float *out) {
    const int top = row * conv->stride[0] - conv->padding[0], down = conv->dilation[0];
    const int first = top < 0 ? CEIL_DIV(-top, down) : 0;
    const int end = MIN(conv->size[0], CEIL_DIV(MAX(image->height - top, 0), down));
    const ptrdiff_t row_size = (ptrdiff_t)image->width * (conv->one_input ? 1 : conv->channels);
    Rows rows = {.pixel_row = row_size * down, .count = end - first, .width = image->width};
    rows.pixels = image->values + (rows.count > 0 ? (top + first * down) * row_size : 0);
    rows.weights = conv->weights + (ptrdiff_t)(1 + (rows.count > 0 ? first * conv->size[1] : 0)) *
                                       ROUND_UP(conv->channels, 16);

    const int size = conv->dilation[1] == 1 ? conv->size[1] : 0, stride = conv->stride[1];
    RowForward *run = any_form;
    if (size == 3 && stride == 1)
        run = conv->one_input ? size3_stride1_one_input : size3_stride1;
    else if (size == 3 && stride == 2)
        run = conv->one_input ? size3_stride2_one_input : size3_stride2;
    else if (size == 5 && stride <= 2 && !conv->one_input)
        run = stride == 1 ? size5_stride1 : size5_stride2;
    run(*conv, rows, column, count, out);
}

const DepthwiseKernels VARIANT_NAME(depthwise_kernels) = {forward};
