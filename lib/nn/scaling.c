#include "nn/scaling.h"

#include <math.h>

#include "kernel/channels.h"

void scale_window(const Scaling *scaling, const float *in, size_t count, float *out) {
    const ChannelKernels *kernels = KERNELS(channel_kernels);
    Range range = kernels->range(in, count);
    double offset = scaling->offset_db, span = scaling->range_db;
    if (scaling->kind == SCALING_MINMAX) {
        offset = range.low;
        span = range.high - range.low + 1e-8;
    } else if (scaling->kind == SCALING_LEVEL) {
        offset = fmax(offset, range.sum / (double)count);
    }
    kernels->rescale(in, count, (float)offset, (float)(1 / span), out);
}
