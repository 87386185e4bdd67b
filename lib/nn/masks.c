// The nodes that only multiply by a mask: dropout, and gradient reversal, whose mask is 1 on the
// way forward and -1 on the way back.
#include "kernel/activation.h"
#include "nn/layer.h"

static void apply(const OpContext *op, Strided from, Strided to, bool add, float sign) {
    const Layer *layer = op->layer;
    bool dropping = layer->node->op == OP_DROPOUT && layer->mode != MODE_INFER;
    for (int clip = 0; to.first && clip < op->clips; clip++) {
        Dropout mask = dropout_mask(dropping ? layer->node->share : 0, mask_key(op, clip));
        mask.scale *= sign;
        KERNELS(activation_kernels)
            ->drop(mask, at(from, clip), shape_size(output_shape(op)), add, at(to, clip));
    }
}

static void mask_forward(OpContext *op) {
    apply(op, op->inputs[0], op->output, false, 1);
}

void mask_backward(OpContext *op) {
    apply(op, op->output_gradient, op->input_gradients[0], op->add_to_inputs[0],
          op->layer->node->op == OP_REVERSE_GRADIENT ? -1 : 1);
}

const LayerOps mask_ops = {.forward = mask_forward};
