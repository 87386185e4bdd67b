#include "kernel/similarity.h"

#include <math.h>

#include "kernel/vector.h"

static void pool(const float *frames, int count, int width, const float *centre, const float *scale,
                 float *out) {
    const float share = 1.0f / (float)count;
    int i = 0;
    for (; i + LANES <= width; i += LANES) {
        Vec sum = {0};
        for (int frame = 0; frame < count; frame++)
            sum += load(frames + (size_t)frame * width + i);
        store(out + i, (sum * share - load(centre + i)) * load(scale + i));
    }
    for (; i < width; i++) {
        float sum = 0;
        for (int frame = 0; frame < count; frame++)
            sum += frames[(size_t)frame * width + i];
        out[i] = (sum * share - centre[i]) * scale[i];
    }
    for (; i % SIMILARITY_PAD; i++)
        out[i] = 0;
}

// Two vectors of SIMILARITY_ROWS rows, which depend only on the columns up to their own.
INLINE void whiten_tile(float *rows, int stride, const float *matrix, int column) {
    Vec sums[SIMILARITY_ROWS][2] = {0};
    for (int i = 0; i < column + 2 * LANES; i++) {
        const float *weights = matrix + i * stride + column;
        const Vec left = load(weights), right = load(weights + LANES);
        UNROLL for (int row = 0; row < SIMILARITY_ROWS; row++) {
            sums[row][0] += rows[row * stride + i] * left;
            sums[row][1] += rows[row * stride + i] * right;
        }
    }
    UNROLL for (int row = 0; row < SIMILARITY_ROWS; row++) {
        store(rows + row * stride + column, sums[row][0]);
        store(rows + row * stride + column + LANES, sums[row][1]);
    }
}

static void whiten(float *rows, int count, int stride, const float *matrix) {
    for (int row = 0; row < count; row += SIMILARITY_ROWS)
        for (int column = stride - 2 * LANES; column >= 0; column -= 2 * LANES)
            whiten_tile(rows + (size_t)row * stride, stride, matrix, column);
}

static void window_cosines(const float *rows, int count, int length, int stride, const float *query,
                           float *sum, float *scores) {
    memset(sum, 0, (size_t)stride * sizeof *sum);
    for (int row = 0; row < length - 1; row++)
        for (int i = 0; i < stride; i += LANES)
            store(sum + i, load(sum + i) + load(rows + (size_t)row * stride + i));
    for (int window = 0; window < count; window++) {
        const float *first = rows + (size_t)window * stride;
        const float *last = first + (size_t)(length - 1) * stride;
        Vec dot = {0}, energy = {0};
        for (int i = 0; i < stride; i += LANES) {
            const Vec value = load(sum + i) + load(last + i);
            dot += value * load(query + i);
            energy += value * value;
            store(sum + i, value - load(first + i));
        }
        const float norm = sqrtf(lane_sum(energy));
        scores[window] = !isfinite(norm) ? NAN : norm > 0 ? lane_sum(dot) / norm : 0;
    }
}

const SimilarityKernels VARIANT_NAME(similarity_kernels) = {
    .pool = pool,
    .whiten = whiten,
    .window_cosines = window_cosines,
};
