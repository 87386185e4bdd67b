// From log-mel frames to a network's input.
#pragma once

#include "modelfile/model.h"

// Scales one window of `count` dB values. `in` may be `out`.
void scale_window(const Scaling *scaling, const float *in, size_t count, float *out);
