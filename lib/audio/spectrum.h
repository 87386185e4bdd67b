// The power spectrum of a real frame of any length. Each thread needs its own.
#pragma once

#include "base/error.h"

typedef struct Spectrum Spectrum;

// Frames of `length` samples are filled with zeros to `size`.
Spectrum *spectrum_create(int size, int length, Error *err);
void spectrum_free(Spectrum *spectrum);
// Squared magnitudes of bins 0 .. size / 2 of samples * window. `power` is padded.
void spectrum_power(Spectrum *spectrum, const float *samples, const float *window, float *power);
