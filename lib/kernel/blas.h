// Plain matrix products through OpenBLAS, on the calling thread. Any threads may call at once.
#pragma once

#include "base/error.h"

// Sets aside OpenBLAS's working memory for `threads` callers, or for fewer, who then take turns.
// Call it before the first product: OpenBLAS itself hangs when it runs out of memory.
bool blas_reserve(int threads, Error *err);

// Row-major, `stride` floats between rows as stored.
typedef struct {
    const float *values;
    int stride;
    bool transposed;
} Matrix;

// c [rows][columns] = (or, with `add`, +=) a [rows][depth] times b [depth][columns]
void blas_multiply(int rows, int columns, int depth, Matrix a, Matrix b, bool add, float *c,
                   int c_stride);
