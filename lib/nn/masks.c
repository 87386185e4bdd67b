// The nodes that only multiply by a mask: dropout, and gradient reversal, whose mask is 1 on the
// way forward and -1 on the way back.
#include "kernel/activation.h"
#include "nn/layer.h"

static void apply(const Step *step, Each from, Each to, bool add, float sign) {
    const Layer *layer = step->layer;
    bool dropping = layer->node->op == OP_DROPOUT && layer->mode != MODE_INFER;
    for (int clip = 0; to.first && clip < step->clips; clip++) {
        Dropout mask = dropout_mask(dropping ? layer->node->dropout : 0, mask_key(step, clip));
        mask.scale *= sign;
        KERNELS(activation_kernels)
            ->drop(mask, at(from, clip), (size_t)step->frames * frame_size(layer->in), add,
                   at(to, clip));
    }
}

static void mask_forward(Step *step) {
    apply(step, step->input, step->output, false, 1);
}

static void mask_backward(Step *step) {
    apply(step, step->output_gradient, step->input_gradient, step->add_to_input,
          step->layer->node->op == OP_REVERSE_GRADIENT ? -1 : 1);
}

const LayerOps mask_ops = {.forward = mask_forward, .backward = mask_backward};
