// The forward complex Fourier transform of any size, on KissFFT. Arrays interleave real and
// imaginary parts. A plan holds scratch memory, so each thread needs its own.
#pragma once

#include "base/error.h"

typedef struct Fourier Fourier;

Fourier *fourier_create(int size, Error *err);
void fourier_free(Fourier *plan);
// `in` and `out` differ, and have room for `size` rounded up to SPECTRAL_PAD values.
void fourier_forward(Fourier *plan, const float *in, float *out);

// The least size from `at_least` on that is quick to transform.
int fourier_quick_size(int at_least);
int largest_prime_factor(int number);
// Zeroed, aligned floats with SPECTRAL_PAD complex values of room after them.
float *allocate_padded(int count, Error *err);
