// Many weighted ridge regressions on one set of rows, solved together by conjugate gradients.
// Results do not depend on the number of threads.
#pragma once

#include "base/pool.h"

typedef struct {
    int count, width;
    const float *rows; // [count][width], borrowed
    float *gram;       // [count][count]
    Pool *pool;
} Ridge;

// Call blas_reserve first. Free `ridge` even after a failure.
bool ridge_start(Ridge *ridge, const float *rows, int count, int width, Pool *pool, Error *err);
// For each problem, the w that minimises |w|^2 + the sum of weight * (row . w - target)^2.
// `targets` and `weights` are [problems][count], and `solutions` is [problems][width].
bool ridge_solve(const Ridge *ridge, int problems, const float *targets, const float *weights,
                 float *solutions, Error *err);
void ridge_free(Ridge *ridge);

double dot_product(const float *a, const float *b, int count);
