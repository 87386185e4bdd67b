// Frames of samples to log-mel bands. Each thread needs its own.
#pragma once

#include "stream/frontend.h"

typedef struct LogMel LogMel;

LogMel *logmel_create(const FrontEnd *front_end, Error *err);
void logmel_free(LogMel *logmel);
// Frame i is a window of samples from samples[i * hop] on; `out` is [frame_count][bands].
void logmel_compute(LogMel *logmel, const float *samples, int frame_count, float *out);
