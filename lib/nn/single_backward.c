// The backward passes of those nodes that are layers by themselves and can be trained through: the
// ones that make a frequency-dynamic convolution's weights. See node_has_backward.
#include <string.h>

#include "kernel/channels.h"
#include "nn/layer.h"

// Each function turns the output's gradient, in place, into what every row of the input gets.

static void scale_gradient(float *gradient, size_t count, double factor) {
    KERNELS(channel_kernels)->rescale(gradient, count, 0, (float)factor, gradient);
}

static void softmax_gradient(const float *y, size_t count, int channels, float *gradient) {
    for (size_t first = 0; first < count; first += channels) {
        float expected = 0;
        for (size_t i = first; i < first + channels; i++)
            expected += y[i] * gradient[i];
        for (size_t i = first; i < first + channels; i++)
            gradient[i] = y[i] * (gradient[i] - expected);
    }
}

static void clip_backward(void *context, int clip, int thread) {
    (void)thread;
    const OpContext *op = context;
    const Node *node = op->layer->node;
    const size_t count = shape_size(output_shape(op)),
                 repeats = shape_size(input_shape(op, 0)) / count;
    float *gradient = at(op->output_gradient, clip), *to = at(op->input_gradients[0], clip);
    if (node->op == OP_SOFTMAX)
        softmax_gradient(at(op->output, clip), count, shape_channels(output_shape(op)), gradient);
    else
        scale_gradient(gradient, count, node->op == OP_AFFINE ? node->alpha : 1 / (double)repeats);
    for (size_t row = 0; row < repeats; row++, to += count) {
        if (op->add_to_inputs[0])
            KERNELS(channel_kernels)->add(gradient, count, to);
        else
            memcpy(to, gradient, count * sizeof(float));
    }
}

void node_backward(OpContext *op) {
    pool_run(op->pool, op->clips, clip_backward, op);
}
