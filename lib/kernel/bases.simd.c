#include "kernel/bases.h"

#include "kernel/vector.h"

static void forward(const Bases *bases, const float *parts, float *sum) {
    const Bases b = *bases;
    for (int row = 0; row < b.rows; row++) {
        for (int band = 0; band < b.bands; band++, parts += b.bases * b.channels) {
            for (int c = 0; c < b.channels; c += LANES, sum += LANES) {
                Vec total = {0};
                for (int k = 0; k < b.bases; k++)
                    total += b.weights[band * b.bases + k] * load(parts + k * b.channels + c);
                store(sum, total);
            }
        }
    }
}

static void to_parts(const Bases *bases, const float *gradient, float *parts) {
    const Bases b = *bases;
    for (int row = 0; row < b.rows; row++) {
        for (int band = 0; band < b.bands; band++, gradient += b.channels) {
            for (int k = 0; k < b.bases; k++) {
                const float weight = b.weights[band * b.bases + k];
                for (int c = 0; c < b.channels; c += LANES, parts += LANES)
                    store(parts, weight * load(gradient + c));
            }
        }
    }
}

static void to_weights(const Bases *bases, const float *gradient, const float *parts,
                       float *weights) {
    const Bases b = *bases;
    for (int band = 0; band < b.bands; band++) {
        for (int k = 0; k < b.bases; k++) {
            Vec total = {0};
            for (int row = 0; row < b.rows; row++) {
                const size_t pixel = (size_t)row * b.bands + band;
                for (int c = 0; c < b.channels; c += LANES)
                    total += load(gradient + pixel * b.channels + c) *
                             load(parts + (pixel * b.bases + k) * b.channels + c);
            }
            weights[band * b.bases + k] += lane_sum(total);
        }
    }
}

const BasisKernels VARIANT_NAME(basis_kernels) = {forward, to_parts, to_weights};
