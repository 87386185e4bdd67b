#include "kernel/gru_cell.h"

#include "kernel/sigmoid.h"

static void forward(int width, const float *from_input, const float *from_state, float *state,
                    float *saved) {
    for (int i = 0; i < width; i += LANES) {
        Vec reset = sigmoid(load(from_input + i) + load(from_state + i));
        Vec update = sigmoid(load(from_input + width + i) + load(from_state + width + i));
        Vec recalled = load(from_state + 2 * width + i);
        Vec candidate = hyperbolic_tangent(load(from_input + 2 * width + i) + reset * recalled);
        store(state + i, candidate + update * (load(state + i) - candidate));
        if (saved) {
            store(saved + i, reset);
            store(saved + width + i, update);
            store(saved + 2 * width + i, candidate);
            store(saved + 3 * width + i, recalled);
        }
    }
}

static void backward(int width, const float *saved, const float *previous,
                     const float *out_gradient, float *carried, float *from_input_gradient,
                     float *from_state_gradient) {
    for (int i = 0; i < width; i += LANES) {
        Vec reset = load(saved + i), update = load(saved + width + i);
        Vec candidate = load(saved + 2 * width + i), recalled = load(saved + 3 * width + i);
        Vec gradient = load(out_gradient + i) + load(carried + i);
        Vec to_candidate = gradient * (1 - update) * (1 - candidate * candidate);
        Vec to_update = gradient * (load(previous + i) - candidate) * update * (1 - update);
        Vec to_reset = to_candidate * recalled * reset * (1 - reset);
        store(carried + i, gradient * update);
        store(from_input_gradient + i, to_reset);
        store(from_input_gradient + width + i, to_update);
        store(from_input_gradient + 2 * width + i, to_candidate);
        store(from_state_gradient + i, to_reset);
        store(from_state_gradient + width + i, to_update);
        store(from_state_gradient + 2 * width + i, to_candidate * reset);
    }
}

const GruKernels VARIANT_NAME(gru_kernels) = {forward, backward};
