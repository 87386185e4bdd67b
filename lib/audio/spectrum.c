#include "audio/spectrum.h"

#include <math.h>

#include "audio/fourier.h"
#include "audio/rader.h"
#include "base/memory.h"
#include "kernel/spectral.h"

// An even frame is transformed as half as many complex values; an odd one with zero imaginary
// parts.
struct Spectrum {
    const SpectralKernels *kernels;
    int size, length, values;
    Rader *rader; // if set, only `frame` is used beside it
    Fourier *fourier;
    float *frame;           // [values][2]
    float *transformed;     // [SPECTRAL_PAD + values + 1][2]
    float *cosines, *sines; // [size / 2 + 1]
};

static bool plan(Spectrum *self, Error *err) {
    int bins = self->size / 2 + 1;
    if (!(self->frame = allocate_padded(2 * self->values, err)))
        return false;
    if (rader_suits(self->size))
        return (self->rader = rader_create(self->size, err));
    if (!(self->fourier = fourier_create(self->values, err)) ||
        !(self->transformed = allocate_padded(2 * (SPECTRAL_PAD + self->values + 1), err)) ||
        !(self->cosines = allocate_padded(bins, err)) ||
        !(self->sines = allocate_padded(bins, err)))
        return false;
    for (int k = 0; k < bins; k++) {
        self->cosines[k] = (float)cos(2 * M_PI * k / self->size);
        self->sines[k] = (float)sin(2 * M_PI * k / self->size);
    }
    return true;
}

Spectrum *spectrum_create(int size, int length, Error *err) {
    Spectrum *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    self->kernels = KERNELS(spectral_kernels);
    self->size = size;
    self->length = length;
    self->values = size % 2 ? size : size / 2;
    if (plan(self, err))
        return self;
    spectrum_free(self);
    return NULL;
}

void spectrum_free(Spectrum *self) {
    if (!self)
        return;
    rader_free(self->rader);
    fourier_free(self->fourier);
    free(self->frame);
    free(self->transformed);
    free(self->cosines);
    free(self->sines);
    free(self);
}

void spectrum_power(Spectrum *self, const float *samples, const float *window, float *power) {
    if (self->size % 2 && !self->rader)
        for (int i = 0; i < self->length; i++)
            self->frame[2 * i] = samples[i] * window[i];
    else
        self->kernels->multiply(samples, window, self->frame, self->length);
    if (self->rader) {
        rader_power(self->rader, self->frame, power);
        return;
    }
    float *packed = self->transformed + 2 * SPECTRAL_PAD;
    fourier_forward(self->fourier, self->frame, packed);
    packed[2 * self->values] = packed[0];
    packed[2 * self->values + 1] = packed[1];
    self->kernels->unpack_power(packed, self->cosines, self->sines, self->values, power,
                                self->size / 2 + 1);
}
