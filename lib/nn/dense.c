// The dense node: a linear map of each frame, with an optional ReLU.
#include "nn/layer.h"
#include "nn/linear.h"

static Linear linear_of(const Layer *layer) {
    return (Linear){frame_size(layer->in), layer->node->width, layer_tensor(layer, DENSE_WEIGHT),
                    layer_tensor(layer, DENSE_BIAS)};
}

static void clip_forward(void *context, int clip, int thread) {
    (void)thread;
    const Step *step = context;
    Linear linear = linear_of(step->layer);
    float *out = at(step->output, clip);
    linear_forward(&linear, at(step->input, clip), step->frames, out);
    if (step->layer->node->activation == ACTIVATION_RELU)
        for (int i = 0; i < step->frames * linear.outputs; i++)
            out[i] = out[i] < 0 ? 0 : out[i];
}

static void shard_backward(void *context, int shard, int thread) {
    (void)thread;
    const Step *step = context;
    Linear linear = linear_of(step->layer);
    for (int clip = shard_start(step, shard); clip < shard_start(step, shard + 1); clip++) {
        float *gradient = at(step->output_gradient, clip);
        const float *out = at(step->output, clip);
        if (step->layer->node->activation == ACTIVATION_RELU)
            for (int i = 0; i < step->frames * linear.outputs; i++)
                gradient[i] = out[i] > 0 ? gradient[i] : 0;
        linear_add_gradients(&linear, at(step->input, clip), step->frames, gradient,
                             tensor_gradient(step, shard, DENSE_WEIGHT),
                             tensor_gradient(step, shard, DENSE_BIAS));
        if (step->input_gradient.first)
            linear_backward(&linear, gradient, step->frames, step->add_to_input,
                            at(step->input_gradient, clip));
    }
}

static void dense_forward(Step *step) {
    pool_run(step->pool, step->clips, clip_forward, step);
}

static void dense_backward(Step *step) {
    pool_run(step->pool, step->shards, shard_backward, step);
}

const LayerOps dense_ops = {.forward = dense_forward, .backward = dense_backward};
