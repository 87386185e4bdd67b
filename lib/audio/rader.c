// The frame is `rows` interleaved sequences of prime length p (Good and Thomas: no twiddles).
// Taken in the order g^0, g^1, ... of a generator g modulo p, samples and bins alike, a sequence's
// transform is a correlation with one table (Rader). For real samples it splits in two of half the
// length: sums of mirrored samples with cosines, and their differences with sines.
#include "audio/rader.h"

#include <math.h>

#include "audio/fourier.h"
#include "audio/hankel.h"
#include "base/memory.h"
#include "kernel/gemm.h"
#include "kernel/spectral.h"

enum { LEAST_PRIME = 47, MOST_ROWS = 24 };

// `folded`, `parts` and `bins` are [blocks + 1][2][rows][width]: sums and differences, or real and
// imaginary parts. A row has a value per mirrored pair; the last block holds only its bin 0.
struct Rader {
    int size, prime, rows;
    HankelShape shape;
    Hankel *cosines, *sines; // of the angles -2 pi g^i / p
    int *samples;            // [rows][pairs][2]: the pairs' positions in the frame
    int *places;             // [size / 2 + 1]: where each bin's real part is
    float *turns;            // [2][rows][2][rows]: the short transform down a column
    float *folded, *parts, *bins;
};

static int plane_size(const Rader *self) {
    return self->rows * self->shape.width;
}

bool rader_suits(int size) {
    int prime = largest_prime_factor(size), rows = size / prime;
    if (prime < LEAST_PRIME || rows > MOST_ROWS)
        return false;
    // Cycles, roughly. A single row keeps the multipliers half busy.
    HankelShape shape = hankel_shape(prime / 2);
    double products = 2 * MAX(rows, 2) * hankel_cost(shape) +
                      4.0 * rows * rows * (shape.blocks + 1) * shape.width;
    double bluestein = 2 * 18.0 * fourier_quick_size(size % 2 ? 2 * size : size);
    int lanes = KERNELS(spectral_kernels)->lanes;
    return products / (lanes > 4 ? 2 * lanes : lanes) < bluestein;
}

// Lists g^0 .. g^(p - 2) for the least g whose powers all differ.
static void list_powers(int prime, int *powers) {
    for (int generator = 2, count = 0; count < prime - 1; generator++) {
        count = 0;
        for (int64_t power = 1; !count || power != 1; power = power * generator % prime)
            powers[count++] = (int)power;
    }
}

// Bin k lies in row k % rows and in the column of k % p. Bin -k has the same power.
static void place_bins(Rader *self, int block, int column, int remainder) {
    for (int k = remainder; k < self->size; k += self->prime)
        self->places[MIN(k, self->size - k)] =
            block * 2 * plane_size(self) + k % self->rows * self->shape.width + column;
}

static void fill_places(Rader *self, const int *powers) {
    const HankelShape shape = self->shape;
    int prime = self->prime, rows = self->rows, *sample = self->samples;
    for (int row = 0; row < rows; row++) {
        for (int pair = 0; pair < shape.length; pair++) {
            *sample++ = (prime * row + rows * powers[pair]) % self->size;
            *sample++ = (prime * row + rows * (prime - powers[pair])) % self->size;
        }
    }
    for (int pair = 0; pair < shape.length; pair++)
        place_bins(self, pair / shape.block, pair % shape.block, powers[pair]);
    place_bins(self, shape.blocks, 0, 0);
}

static void fill_turns(Rader *self) {
    const int rows = self->rows;
    for (int to = 0; to < rows; to++) {
        float *re = self->turns + to * 2 * rows, *im = re + rows * 2 * rows;
        for (int from = 0; from < rows; from++) {
            double angle = 2 * M_PI * (to * from % rows) / rows;
            re[from] = im[rows + from] = (float)cos(angle);
            re[rows + from] = (float)sin(angle);
            im[from] = -re[rows + from];
        }
    }
}

static Hankel *correlator(const Rader *self, const int *powers, bool sine, Error *err) {
    double *table = allocate(self->shape.length, sizeof *table, err);
    for (int i = 0; table && i < self->shape.length; i++)
        table[i] = (sine ? sin : cos)(-2 * M_PI * powers[i] / self->prime);
    Hankel *hankel = table ? hankel_create(self->shape, self->rows, table, sine, err) : NULL;
    free(table);
    return hankel;
}

Rader *rader_create(int size, Error *err) {
    Rader *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    int prime = largest_prime_factor(size), rows = size / prime;
    *self = (Rader){size, prime, rows, .shape = hankel_shape(prime / 2)};
    const int values = (self->shape.blocks + 1) * 2 * plane_size(self);
    int *powers = allocate((size_t)prime, sizeof *powers, err);
    if (powers)
        list_powers(prime, powers);
    bool ok = powers && (self->samples = allocate((size_t)size, sizeof(int), err)) &&
              (self->places = allocate((size_t)size / 2 + 1, sizeof(int), err)) &&
              (self->cosines = correlator(self, powers, false, err)) &&
              (self->sines = correlator(self, powers, true, err)) &&
              (self->turns = allocate_padded(4 * rows * rows, err)) &&
              (self->folded = allocate_padded(values, err)) &&
              (self->parts = allocate_padded(values, err)) &&
              (self->bins = allocate_padded(values, err));
    if (ok) {
        fill_places(self, powers);
        fill_turns(self);
    } else {
        rader_free(self);
    }
    free(powers);
    return ok ? self : NULL;
}

void rader_free(Rader *self) {
    if (!self)
        return;
    hankel_free(self->cosines);
    hankel_free(self->sines);
    free(self->samples);
    free(self->places);
    free(self->turns);
    free(self->folded);
    free(self->parts);
    free(self->bins);
    free(self);
}

// Also sets each row's bin 0.
static void fold_rows(Rader *self, const float *frame) {
    const HankelShape shape = self->shape;
    const int plane = plane_size(self), *sample = self->samples;
    for (int row = 0; row < self->rows; row++) {
        float first = frame[self->prime * row], total = first;
        float *sums = self->folded + row * shape.width;
        for (int left = shape.length; left > 0; left -= shape.block, sums += 2 * plane) {
            float part = 0;
            for (int i = 0; i < MIN(left, shape.block); i++, sample += 2) {
                float a = frame[sample[0]], b = frame[sample[1]];
                part += a + b;
                sums[i] = a + b - 2 * first; // the cosines add up to -1/2, so each bin gets `first`
                sums[plane + i] = a - b;
            }
            total += part;
        }
        self->parts[shape.blocks * 2 * plane + row * shape.width] = total;
    }
}

void rader_power(Rader *self, const float *frame, float *power) {
    const int plane = plane_size(self), size = 2 * self->rows;
    fold_rows(self, frame);
    hankel_apply(self->cosines, self->folded, self->parts, 2 * plane);
    hankel_apply(self->sines, self->folded + plane, self->parts + plane, 2 * plane);
    for (int at = 0; at <= self->shape.blocks * 2 * plane; at += 2 * plane) {
        Gemm down = plain_gemm(size, size, self->shape.width, self->turns, self->parts + at,
                               self->bins + at);
        KERNELS(gemm_kernels)->multiply(&down);
    }
    for (int bin = 0; bin <= self->size / 2; bin++) {
        const float *re = self->bins + self->places[bin], *im = re + plane;
        power[bin] = *re * *re + *im * *im;
    }
}
