// Batch and layer norm, reduced to factors per channel. Internal to lib/nn.
#pragma once

#include "nn/layer.h"

// Each is [channels].
typedef struct {
    float *mean, *inverse_deviation;
    float *scale, *shift; // z = y * scale + shift
    // y's gradient = z's gradient * scale + y * y_slope + y_offset
    float *y_slope, *y_offset;
} Norm;

Norm norm_lay_out(Bump *bump, int channels);

// Sets one channel's forward factors.
void norm_set(const Norm *norm, const Layer *layer, int channel, double mean, double variance);
// Sets them all from one row [bands][channels], for layer norm. `moments` is [2][channels].
void norm_set_row(const Norm *norm, const Layer *layer, const float *y, float *moments);
void norm_apply(const Norm *norm, const float *y, int pixels, int channels, float *z);

// moments [2][channels] = the gradients of the norm's bias and weight over these pixels.
void norm_moments(const Norm *norm, const float *y, const float *z_gradient, int pixels,
                  int channels, float *moments);
// Sets the backward factors from those gradients over all `pixels` that were normalised together.
void norm_set_backward(const Norm *norm, const Layer *layer, const float *moments, double pixels);
// Turns z's gradient into y's, in place.
void norm_backward(const Norm *norm, const float *y, int pixels, int channels, float *gradient);
