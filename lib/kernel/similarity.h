// Vector loops for comparing embeddings. Rows are `stride` floats apart, a multiple of
// SIMILARITY_PAD, with zeros after their values.
#pragma once

#include "kernel/variant.h"

enum { SIMILARITY_PAD = 32, SIMILARITY_ROWS = 6 };

typedef struct {
    // out [stride] = (the mean of frames [count][width] - centre) * scale
    void (*pool)(const float *frames, int count, int width, const float *centre, const float *scale,
                 float *out);
    // Multiplies rows [count][stride], in place, by an upper triangular matrix [stride][stride].
    // There must be room for `count` rounded up to SIMILARITY_ROWS.
    void (*whiten)(float *rows, int count, int stride, const float *matrix);
    // scores[i] = the cosine between the unit vector `query` and the sum of `length` rows from
    // row i on, for i < count. `sum` is scratch [stride].
    void (*window_cosines)(const float *rows, int count, int length, int stride, const float *query,
                           float *sum, float *scores);
} SimilarityKernels;

DECLARE_VARIANTS(SimilarityKernels, similarity_kernels);
