// Whole blocks are correlated as single values are, so a short Fourier transform across the blocks
// leaves one correlation of a block's length per frequency. A complex product takes three real
// ones: Re(a b c) is 4/3 of the sum of Re(a w) Re(b w) Re(c w) over the three cube roots w of 1.
#include "audio/hankel.h"

#include <math.h>
#include <string.h>

#include "audio/fourier.h"
#include "base/memory.h"
#include "kernel/gemm.h"
#include "kernel/signal.h"

// A term is one real correlation.
struct Hankel {
    HankelShape shape;
    int rows, terms;
    float *waves;            // [terms][blocks]: each block's share of a term, in and out
    float *tables;           // [terms][2 * width]
    float *mixed, *products; // [terms][rows][width] scratch
};

// The transform's length. Blocks that fill the row exactly wrap around as the table does; others
// need room not to wrap.
static int period(HankelShape shape) {
    return shape.blocks * shape.block == shape.length ? shape.blocks : 2 * shape.blocks - 1;
}

static int most_terms(HankelShape shape) {
    return 3 * period(shape) / 2;
}

double hankel_cost(HankelShape shape) {
    return (double)most_terms(shape) * shape.width * (shape.block + 2 * shape.blocks);
}

HankelShape hankel_shape(int length) {
    HankelShape best = {0};
    for (int blocks = 1; blocks * blocks <= length; blocks++) {
        int block = CEIL_DIV(length, blocks);
        HankelShape shape = {length, blocks, block, ROUND_UP(block, CORRELATE_PAD)};
        if (blocks == 1 || hankel_cost(shape) < hankel_cost(best))
            best = shape;
    }
    return best;
}

// Block q has the share cos(q step + phase) of the term. `unrolled` has 2 * width values from the
// start of each block of the period on.
static void add_term(Hankel *self, const double *unrolled, double step, double phase, double weight,
                     double *sums) {
    const HankelShape shape = self->shape;
    for (int q = 0; q < shape.blocks; q++)
        self->waves[self->terms * shape.blocks + q] = (float)cos(q * step + phase);
    memset(sums, 0, 2 * shape.width * sizeof *sums);
    for (int q = 0; q < period(shape); q++) {
        double share = weight / period(shape) * cos(phase - q * step);
        for (int i = 0; i < 2 * shape.width; i++)
            sums[i] += share * unrolled[q * shape.block + i];
    }
    for (int i = 0; i < 2 * shape.width; i++)
        self->tables[self->terms * 2 * shape.width + i] = (float)sums[i];
    self->terms++;
}

static bool fill_terms(Hankel *self, const double *table, bool negated, Error *err) {
    const HankelShape shape = self->shape;
    const int count = period(shape) * shape.block + 2 * shape.width;
    double *unrolled = allocate(count + 2 * shape.width, sizeof *unrolled, err);
    if (!unrolled)
        return false;
    for (int i = 0; i < count; i++)
        unrolled[i] = table[i % shape.length] * (negated && i / shape.length % 2 ? -1 : 1);
    // A frequency's conjugate doubles it.
    for (int half_turns = negated; half_turns <= period(shape); half_turns += 2) {
        bool real = half_turns % period(shape) == 0;
        for (int root = 0; root < (real ? 1 : 3); root++)
            add_term(self, unrolled, M_PI * half_turns / period(shape), 2 * M_PI * root / 3,
                     real ? 1 : 8.0 / 3, unrolled + count);
    }
    free(unrolled);
    return true;
}

Hankel *hankel_create(HankelShape shape, int rows, const double *table, bool negated, Error *err) {
    Hankel *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    const int terms = most_terms(shape);
    self->shape = shape;
    self->rows = rows;
    if ((self->waves = allocate_padded(terms * shape.blocks, err)) &&
        (self->tables = allocate_padded(terms * 2 * shape.width, err)) &&
        (self->mixed = allocate_padded(terms * rows * shape.width, err)) &&
        (self->products = allocate_padded(terms * rows * shape.width, err)) &&
        fill_terms(self, table, negated, err))
        return self;
    hankel_free(self);
    return NULL;
}

void hankel_free(Hankel *self) {
    if (!self)
        return;
    free(self->waves);
    free(self->tables);
    free(self->mixed);
    free(self->products);
    free(self);
}

void hankel_apply(Hankel *self, const float *in, float *out, int stride) {
    const HankelShape shape = self->shape;
    const int plane = self->rows * shape.width;
    Gemm mix = plain_gemm(self->terms, shape.blocks, plane, self->waves, in, self->mixed);
    mix.b_row = stride;
    KERNELS(gemm_kernels)->multiply(&mix);

    for (int term = 0; term < self->terms; term++)
        KERNELS(signal_kernels)
            ->correlate(self->mixed + term * plane, self->rows, shape.block,
                        self->tables + term * 2 * shape.width, self->products + term * plane,
                        shape.width);

    Gemm unmix = plain_gemm(shape.blocks, self->terms, plane, self->waves, self->products, out);
    transpose_a(&unmix);
    unmix.c_row = stride;
    KERNELS(gemm_kernels)->multiply(&unmix);
}
