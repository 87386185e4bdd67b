// A convolution in which each output channel reads one input channel: its own, or the only one.
#pragma once

#include "kernel/variant.h"

enum { DEPTHWISE_OVERRUN = 16 }; // floats beyond an image that may be read, and are ignored

// Pairs are along the height and the width.
typedef struct {
    int size[2], stride[2], dilation[2], padding[2]; // the padding before
    int channels;                                    // of the output
    bool one_input;                                  // else the input has as many channels
    // [1 + taps][channels, rounded up to a multiple of 16]: the bias, then each tap's weights.
    float *weights;
    float low, high; // the output is clipped to these
} Depthwise;

typedef struct {
    const float *values; // [height][width][channels]
    int height, width;
} Image;

typedef struct {
    // out [count][channels]: the output's pixels of `row`, from `column` on.
    void (*forward)(const Depthwise *conv, const Image *image, int row, int column, int count,
                    float *out);
} DepthwiseKernels;

DECLARE_VARIANTS(DepthwiseKernels, depthwise_kernels);
