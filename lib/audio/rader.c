// The frame is `rows` interleaved sequences of prime length p (Good and Thomas: no twiddles).
// Taken in the order g^0, g^1, ... of a generator g modulo p, samples and bins alike, a sequence's
// transform is a correlation with one table (Rader). For real samples it splits in two of half the
// length: sums of mirrored samples with cosines, and their differences with sines.
// Each of those takes three products of half the size in place of four (Karatsuba).
#include "audio/rader.h"

#include <math.h>
#include <string.h>

#include "audio/fourier.h"
#include "base/memory.h"
#include "kernel/signal.h"
#include "kernel/spectral.h"

enum { LEAST_PRIME = 47, MOST_ROWS = 24 };

// A row has `columns` values: one per mirrored pair, then one for sample or bin 0, then padding.
struct Rader {
    const SignalKernels *kernels;
    int size, prime, rows, pairs, columns;
    int *samples;           // [rows][pairs][2]: the pairs' positions in the frame
    int *places;            // [size / 2 + 1]: each bin's row and column, as one index
    float *cosines, *sines; // [3][columns], of the angles -2 pi g^i / p; see fill_halved_table
    float *turns;           // [rows][2]: exp(-2 pi i k / rows)
    float *folded, *parts;  // [2][rows][columns] scratch
    float *halves;          // [6][rows][columns / 2] scratch
};

static int columns_for(int prime) {
    return ROUND_UP(prime / 2 + 1, 2 * CORRELATE_PAD);
}

bool rader_suits(int size) {
    int prime = largest_prime_factor(size), rows = size / prime;
    if (prime < LEAST_PRIME || rows > MOST_ROWS)
        return false;
    // Cycles, roughly. The correlation needs six rows to keep the multipliers busy.
    double products = (0.75 * MAX(rows, 3.0) * prime + 8.0 * rows * rows) * columns_for(prime);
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
static void place_bins(Rader *self, int column, int remainder) {
    for (int k = remainder; k < self->size; k += self->prime)
        self->places[MIN(k, self->size - k)] = k % self->rows * self->columns + column;
}

// With t the whole table and h half a row: t[i] - t[i + h], t[i + 2 h] - t[i + h], and t[i + h].
static void fill_halved_table(const Rader *self, const int *powers, double (*wave)(double),
                              float *table) {
    for (int i = 0; i < self->columns; i++) {
        double t[3];
        for (int k = 0; k < 3; k++)
            t[k] = wave(-2 * M_PI * powers[(i + k * self->columns / 2) % (self->prime - 1)] /
                        self->prime);
        table[i] = (float)(t[0] - t[1]);
        table[i + self->columns] = (float)(t[2] - t[1]);
        table[i + 2 * self->columns] = (float)t[1];
    }
}

static void fill_tables(Rader *self, const int *powers) {
    int prime = self->prime, rows = self->rows, *sample = self->samples;
    fill_halved_table(self, powers, cos, self->cosines);
    fill_halved_table(self, powers, sin, self->sines);
    for (int row = 0; row < rows; row++) {
        self->turns[2 * row] = (float)cos(2 * M_PI * row / rows);
        self->turns[2 * row + 1] = (float)-sin(2 * M_PI * row / rows);
        for (int pair = 0; pair < self->pairs; pair++) {
            *sample++ = (prime * row + rows * powers[pair]) % self->size;
            *sample++ = (prime * row + rows * (prime - powers[pair])) % self->size;
        }
    }
    for (int pair = 0; pair < self->pairs; pair++)
        place_bins(self, pair, powers[pair]);
    place_bins(self, self->pairs, 0);
}

Rader *rader_create(int size, Error *err) {
    Rader *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    int prime = largest_prime_factor(size), rows = size / prime, columns = columns_for(prime);
    *self = (Rader){KERNELS(signal_kernels), size, prime, rows, prime / 2, .columns = columns};
    int *powers = allocate((size_t)prime, sizeof *powers, err);
    bool ok = powers && (self->samples = allocate((size_t)size, sizeof(int), err)) &&
              (self->places = allocate((size_t)size / 2 + 1, sizeof(int), err)) &&
              (self->cosines = allocate_padded(3 * columns, err)) &&
              (self->sines = allocate_padded(3 * columns, err)) &&
              (self->turns = allocate_padded(2 * rows, err)) &&
              (self->folded = allocate_padded(2 * rows * columns, err)) &&
              (self->halves = allocate_padded(3 * rows * columns, err)) &&
              (self->parts = allocate_padded(2 * rows * columns, err));
    if (ok) {
        list_powers(prime, powers);
        fill_tables(self, powers);
    } else {
        rader_free(self);
    }
    free(powers);
    return ok ? self : NULL;
}

void rader_free(Rader *self) {
    if (!self)
        return;
    free(self->samples);
    free(self->places);
    free(self->cosines);
    free(self->sines);
    free(self->turns);
    free(self->folded);
    free(self->parts);
    free(self->halves);
    free(self);
}

// `in` and `out` are [rows][columns]; only a row's first `pairs` values count.
static void correlate_by_halves(Rader *self, const float *in, const float *table, float *out) {
    const SignalKernels *kernels = self->kernels;
    const int columns = self->columns, half = columns / 2, plane = self->rows * half;
    const int early = MIN(self->pairs, half), late = self->pairs - early;
    float *pieces = self->halves, *products = pieces + 3 * plane; // early, late, and their sum
    for (int at = 0; at < plane; at += half, in += columns) {
        memcpy(pieces + at, in, early * sizeof(float));
        memcpy(pieces + plane + at, in + half, late * sizeof(float));
        memcpy(pieces + 2 * plane + at, in, early * sizeof(float));
        kernels->add_scaled(pieces + 2 * plane + at, in + half, 1, late);
    }
    for (int k = 0; k < 3; k++)
        kernels->correlate(pieces + k * plane, self->rows, k == 1 ? late : early,
                           table + k * columns, products + k * plane, half);
    for (int at = 0; at < plane; at += half) {
        for (int k = 0; k < 2; k++, out += half) {
            memcpy(out, products + k * plane + at, half * sizeof(float));
            kernels->add_scaled(out, products + 2 * plane + at, 1, half);
        }
    }
}

// Each row's transform, as real and imaginary parts.
static void transform_rows(Rader *self, const float *frame) {
    int rows = self->rows, pairs = self->pairs, columns = self->columns, plane = rows * columns;
    float totals[MOST_ROWS];
    const int *sample = self->samples;
    for (int row = 0; row < rows; row++) {
        float *sums = self->folded + row * columns, *differences = sums + plane;
        float first = frame[self->prime * row], total = first;
        for (int pair = 0; pair < pairs; pair++, sample += 2) {
            float a = frame[sample[0]], b = frame[sample[1]];
            total += a + b;
            sums[pair] = a + b - 2 * first; // the cosines add up to -1/2, so each bin gets `first`
            differences[pair] = a - b;
        }
        totals[row] = total;
    }
    float *re = self->parts, *im = re + plane;
    correlate_by_halves(self, self->folded, self->cosines, re);
    correlate_by_halves(self, self->folded + plane, self->sines, im);
    for (int row = 0; row < rows; row++) {
        re[row * columns + pairs] = totals[row];
        im[row * columns + pairs] = 0;
    }
}

void rader_power(Rader *self, const float *frame, float *power) {
    int rows = self->rows, columns = self->columns, plane = rows * columns;
    transform_rows(self, frame);
    float *re = memset(self->folded, 0, 2 * sizeof(float) * (size_t)plane), *im = re + plane;
    for (int to = 0; to < rows; to++) { // the short transform down each column
        for (int from = 0; from < rows; from++) {
            const float *turn = self->turns + 2 * (to * from % rows);
            const float *from_re = self->parts + from * columns, *from_im = from_re + plane;
            self->kernels->add_scaled(re + to * columns, from_re, turn[0], columns);
            self->kernels->add_scaled(re + to * columns, from_im, -turn[1], columns);
            self->kernels->add_scaled(im + to * columns, from_im, turn[0], columns);
            self->kernels->add_scaled(im + to * columns, from_re, turn[1], columns);
        }
    }
    for (int bin = 0; bin <= self->size / 2; bin++) {
        int place = self->places[bin];
        power[bin] = re[place] * re[place] + im[place] * im[place];
    }
}
