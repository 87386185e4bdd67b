// The power spectrum of a real frame whose length is a small multiple of a large prime, such as
// 5646 = 6 x 941. Each thread needs its own.
#pragma once

#include "base/error.h"

typedef struct Rader Rader;

// Whether this beats the general transform at that size, with the kernels in use.
bool rader_suits(int size);
Rader *rader_create(int size, Error *err);
void rader_free(Rader *rader);
// Squared magnitudes of bins 0 .. size / 2.
void rader_power(Rader *rader, const float *frame, float *power);
