// Causal smoothing for live scores, which waver with little look-ahead and would break a long
// sound into pieces.
#pragma once

#include <stddef.h>

// A score keeps the value before it until it has fallen by its class's ratio or more. `scores` is
// [frames][width]. `peaks` [width] carries the last frame from call to call, and is 0 at a clip's
// start.
void hold_peaks(float *scores, size_t frames, int width, const float *ratios, float *peaks);
