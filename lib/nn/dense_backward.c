#include "nn/dense_backward.h"

#include "kernel/blas.h"
#include "kernel/channels.h"

void add_weight_gradients(const OpContext *op, int shard, int slot, int bias_slot, const float *in,
                          const float *out_gradient, int rows) {
    const int *shape = op->layer->tensors[slot]->shape, outputs = shape[0], inputs = shape[1];
    blas_multiply(outputs, inputs, rows, (Matrix){out_gradient, outputs, true},
                  (Matrix){in, inputs, false}, true, tensor_gradient(op, shard, slot), inputs);
    for (int row = 0; row < rows; row++)
        KERNELS(channel_kernels)
            ->add(out_gradient + row * outputs, outputs, tensor_gradient(op, shard, bias_slot));
}

void set_input_gradient(const OpContext *op, int clip, int slot, const float *out_gradient,
                        int rows, bool add) {
    const int *shape = op->layer->tensors[slot]->shape, outputs = shape[0], inputs = shape[1];
    if (op->input_gradients[0].first)
        blas_multiply(rows, inputs, outputs, (Matrix){out_gradient, outputs, false},
                      (Matrix){layer_tensor(op->layer, slot), inputs, false}, add,
                      at(op->input_gradients[0], clip), inputs);
}

static void shard_backward(void *context, int shard, int thread) {
    (void)thread;
    const OpContext *op = context;
    const size_t size = shape_size(output_shape(op));
    const int rows = (int)(size / op->layer->node->width);
    for (int clip = shard_start(op, shard); clip < shard_start(op, shard + 1); clip++) {
        float *gradient = at(op->output_gradient, clip);
        const float *out = at(op->output, clip);
        for (size_t i = 0; op->layer->stage.activation && i < size; i++) // a ReLU
            gradient[i] = out[i] > 0 ? gradient[i] : 0;
        add_weight_gradients(op, shard, SLOT_WEIGHT, SLOT_BIAS, at(op->inputs[0], clip), gradient,
                             rows);
        set_input_gradient(op, clip, SLOT_WEIGHT, gradient, rows, op->add_to_inputs[0]);
    }
}

void dense_backward(OpContext *op) {
    pool_run(op->pool, op->shards, shard_backward, op);
}
