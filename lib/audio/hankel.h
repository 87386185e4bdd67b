// Correlates rows of `length` values with one table: y[j] = the sum over i of x[i] t[i + j], where
// t[i + length] is t[i], or its negative. Each thread needs its own.
#pragma once

#include "base/error.h"

// A row is cut into blocks. Value i of row r lies at [i / block][r][i % block] of an array
// [blocks][rows][width], whose other values must be 0 going in and mean nothing coming out.
typedef struct {
    int length, blocks, block, width;
} HankelShape;

typedef struct Hankel Hankel;

// The cheapest cut, and its multiplications per row.
HankelShape hankel_shape(int length);
double hankel_cost(HankelShape shape);

// `table` has `length` values.
Hankel *hankel_create(HankelShape shape, int rows, const double *table, bool negated, Error *err);
void hankel_free(Hankel *hankel);
// The blocks of `in` and of `out` are `stride` floats apart.
void hankel_apply(Hankel *hankel, const float *in, float *out, int stride);
