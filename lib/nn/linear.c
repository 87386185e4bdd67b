#include "nn/linear.h"

#include <string.h>

#include "kernel/blas.h"
#include "kernel/channels.h"

void linear_forward(const Linear *linear, const float *in, int frames, float *out) {
    for (int frame = 0; frame < frames; frame++)
        memcpy(out + frame * linear->outputs, linear->bias, linear->outputs * sizeof(float));
    blas_multiply(frames, linear->outputs, linear->inputs, (Matrix){in, linear->inputs, false},
                  (Matrix){linear->weight, linear->inputs, true}, true, out, linear->outputs);
}

void linear_add_gradients(const Linear *linear, const float *in, int frames,
                          const float *out_gradient, float *weight_gradient, float *bias_gradient) {
    blas_multiply(linear->outputs, linear->inputs, frames,
                  (Matrix){out_gradient, linear->outputs, true},
                  (Matrix){in, linear->inputs, false}, true, weight_gradient, linear->inputs);
    for (int frame = 0; frame < frames; frame++)
        KERNELS(channel_kernels)
            ->add(out_gradient + frame * linear->outputs, linear->outputs, bias_gradient);
}

void linear_backward(const Linear *linear, const float *out_gradient, int frames, bool add,
                     float *in_gradient) {
    blas_multiply(
        frames, linear->inputs, linear->outputs, (Matrix){out_gradient, linear->outputs, false},
        (Matrix){linear->weight, linear->inputs, false}, add, in_gradient, linear->inputs);
}
