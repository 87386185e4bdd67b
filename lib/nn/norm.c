#include "nn/norm.h"

#include <math.h>
#include <string.h>

#include "kernel/channels.h"

Norm norm_lay_out(Bump *bump, int channels) {
    Norm norm;
    norm.mean = bump_alloc(bump, channels);
    norm.inverse_deviation = bump_alloc(bump, channels);
    norm.scale = bump_alloc(bump, channels);
    norm.shift = bump_alloc(bump, channels);
    norm.y_slope = bump_alloc(bump, channels);
    norm.y_offset = bump_alloc(bump, channels);
    return norm;
}

static void set_channels(const Norm *norm, const Layer *layer, int first, int end, double mean,
                         double variance) {
    const float *weight = layer_tensor(layer, CONV_NORM_WEIGHT);
    const float *bias = layer_tensor(layer, CONV_NORM_BIAS);
    float inverse_deviation =
        (float)(1 / sqrt((variance < 0 ? 0 : variance) + layer->stage.norm->epsilon));
    for (int c = first; c < end; c++) {
        norm->mean[c] = (float)mean;
        norm->inverse_deviation[c] = inverse_deviation;
        norm->scale[c] = weight[c] * inverse_deviation;
        norm->shift[c] = bias[c] - (float)mean * norm->scale[c];
    }
}

void norm_set(const Norm *norm, const Layer *layer, int channel, double mean, double variance) {
    set_channels(norm, layer, channel, channel + 1, mean, variance);
}

void norm_set_row(const Norm *norm, const Layer *layer, const float *y, float *moments) {
    int bands = layer->in.bands, channels = layer->out.channels;
    memset(moments, 0, 2 * channels * sizeof(float));
    KERNELS(channel_kernels)->add_moments(y, y, bands, channels, moments, moments + channels);
    double sum = 0, squares = 0, count = bands * channels;
    for (int c = 0; c < channels; c++) {
        sum += moments[c];
        squares += moments[channels + c];
    }
    set_channels(norm, layer, 0, channels, sum / count, (squares - sum * sum / count) / count);
}

void norm_apply(const Norm *norm, const float *y, int pixels, int channels, float *z) {
    Combination affine = {.a = y, .a_scale = norm->scale, .shift = norm->shift};
    KERNELS(channel_kernels)->combine(&affine, pixels, channels, z);
}

void norm_moments(const Norm *norm, const float *y, const float *z_gradient, int pixels,
                  int channels, float *moments) {
    float *products = moments + channels;
    memset(moments, 0, 2 * channels * sizeof(float));
    KERNELS(channel_kernels)->add_moments(z_gradient, y, pixels, channels, moments, products);
    for (int c = 0; c < channels; c++)
        products[c] = (products[c] - norm->mean[c] * moments[c]) * norm->inverse_deviation[c];
}

void norm_set_backward(const Norm *norm, const Layer *layer, const float *moments, double pixels) {
    const float *weight = layer_tensor(layer, CONV_NORM_WEIGHT);
    int channels = layer->out.channels;
    int together = layer->block.norm == NORM_LAYER ? channels : 1;
    for (int first = 0; first < channels; first += together) {
        // The means of the normalised values' gradient, alone and times those values.
        double level = 0, tilt = 0;
        for (int c = first; c < first + together; c++) {
            level += weight[c] * moments[c];
            tilt += weight[c] * moments[channels + c];
        }
        double factor = -norm->inverse_deviation[first] / (pixels * together);
        double slope = factor * tilt * norm->inverse_deviation[first];
        for (int c = first; c < first + together; c++) {
            norm->y_slope[c] = (float)slope;
            norm->y_offset[c] = (float)(factor * level - slope * norm->mean[first]);
        }
    }
}

void norm_backward(const Norm *norm, const float *y, int pixels, int channels, float *gradient) {
    Combination combination = {gradient, norm->scale, y, norm->y_slope, norm->y_offset};
    KERNELS(channel_kernels)->combine(&combination, pixels, channels, gradient);
}
