#include "train/muon.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/blas.h"
#include "kernel/channels.h"

enum { ROUNDS = 5 };
static const float MOMENTUM = 0.95f;
static const float ADAM_SIZE = 0.2f; // the usual root mean square of Adam's steps, over its rate
// Each round maps a singular value s to A s + B s^3 + C s^5, which drives (0, 1] to about 1.
static const float A = 3.4445f, B = -4.775f, C = 2.0315f;

static void newton_schulz_round(float *x, int rows, int columns, float *scratch) {
    const int side = MIN(rows, columns);
    const size_t size = (size_t)rows * columns;
    const bool wide = rows <= columns;
    float *gram = scratch, *factor = scratch + size, *before = scratch + 2 * size;
    memcpy(before, x, size * sizeof(float));
    blas_multiply(side, side, MAX(rows, columns), (Matrix){x, columns, !wide},
                  (Matrix){x, columns, wide}, false, gram, side);
    Matrix square = {gram, side, false};
    blas_multiply(side, side, side, square, square, false, factor, side);
    for (int i = 0; i < side * side; i++)
        factor[i] = B * gram[i] + C * factor[i];
    for (int i = 0; i < side; i++)
        factor[i * side + i] += A;
    Matrix left = {factor, side, false}, right = {before, columns, false};
    blas_multiply(rows, columns, side, wide ? left : right, wide ? right : left, false, x, columns);
}

void muon_direction(float *gradient, float *momentum, int rows, int columns, float *scratch) {
    const ChannelKernels *kernels = KERNELS(channel_kernels);
    const size_t size = (size_t)rows * columns;
    double squares = 0;
    for (size_t i = 0; i < size; i++) {
        momentum[i] = MOMENTUM * momentum[i] + gradient[i];
        gradient[i] += MOMENTUM * momentum[i]; // Nesterov's
        squares += (double)gradient[i] * gradient[i];
    }
    kernels->rescale(gradient, size, 0, (float)(1 / (sqrt(squares) + 1e-12)), gradient);
    for (int round = 0; round < ROUNDS; round++)
        newton_schulz_round(gradient, rows, columns, scratch);
    kernels->rescale(gradient, size, 0, ADAM_SIZE * sqrtf((float)MAX(rows, columns)), gradient);
}
