#include "audio/fourier.h"

#include <kiss_fft.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>

#include "base/memory.h"
#include "kernel/spectral.h"

// Past this factor KissFFT's time per value grows with it, and Bluestein's method, a convolution
// at a quick size, takes over.
enum { LARGEST_RADIX = 13 };
// KissFFT is scalar. It transforms interleaved parts of at least so many values, and vector code
// joins them.
enum { SMALLEST_PART = 16 };

struct Fourier {
    const SpectralKernels *kernels;
    int size;              // as asked for
    int direct_size, part; // as transformed: size, or the convolution's length
    kiss_fft_cfg kiss;
    int *places;            // where each part's transform starts: in bit-reversed order
    float *twiddles;        // those that join halves of n values start at value n - part
    float *chirp, *kernel;  // Bluestein's exp(-i pi n^2 / size), and its two-sided transform
    float *signal, *result; // [direct_size] scratch
};

float *allocate_padded(int count, Error *err) {
    size_t padded = (size_t)count + 2 * SPECTRAL_PAD;
    float *values = allocate_floats(padded, err);
    return values ? memset(values, 0, padded * sizeof *values) : NULL;
}

int largest_prime_factor(int number) {
    for (int factor = 2; factor * factor <= number; factor++)
        while (number % factor == 0 && number > factor)
            number /= factor;
    return number;
}

int fourier_quick_size(int at_least) {
    int best = INT_MAX;
    for (int part = 64; part <= 96; part += 16) { // 64, 80 and 96
        int size = part;
        while (size < at_least)
            size *= 2;
        best = MIN(best, size);
    }
    return best;
}

// All parts come before the first join, whose vector loads would wait for fresh scalar stores.
static void transform(const Fourier *self, const float *in, float *out) {
    int size = self->direct_size, part = self->part, parts = size / part;
    for (int i = 0; i < parts; i++)
        kiss_fft_stride(self->kiss, (const kiss_fft_cpx *)in + i,
                        (kiss_fft_cpx *)out + self->places[i], parts);
    for (int half = part; half < size; half *= 2)
        self->kernels->merge_halves(out, self->twiddles + 2 * (half - part), half, size);
}

static void set_phase(float *value, double angle) {
    value[0] = (float)cos(angle);
    value[1] = (float)sin(angle);
}

static bool plan_direct(Fourier *self, Error *err) {
    self->part = self->direct_size;
    while (self->part >= 2 * SMALLEST_PART && self->part % SPECTRAL_PAD == 0)
        self->part /= 2;
    if (!(self->kiss = kiss_fft_alloc(self->part, false, NULL, NULL)))
        return FAIL(err, "out of memory");
    if (!(self->twiddles = allocate_padded(2 * (self->direct_size - self->part), err)))
        return false;
    int parts = self->direct_size / self->part;
    if (!(self->places = allocate((size_t)parts, sizeof *self->places, err)))
        return false;
    for (int i = 1; i < parts; i++)
        self->places[i] = (self->places[i / 2] + i % 2 * self->direct_size) / 2;
    for (int half = self->part; half < self->direct_size; half *= 2)
        for (int k = 0; k < half; k++)
            set_phase(self->twiddles + 2 * (half - self->part + k), -M_PI * k / half);
    return true;
}

static bool plan_bluestein(Fourier *self, Error *err) {
    int size = self->size, length = self->direct_size;
    if (!(self->chirp = allocate_padded(2 * size, err)) ||
        !(self->kernel = allocate_padded(2 * length, err)) ||
        !(self->signal = allocate_padded(2 * length, err)) ||
        !(self->result = allocate_padded(2 * length, err)))
        return false;
    for (int n = 0; n < size; n++) {
        // Reducing n^2 in integers keeps the angle exact.
        double angle = M_PI * (double)((int64_t)n * n % (2 * size)) / size;
        set_phase(self->chirp + 2 * n, -angle);
        set_phase(self->signal + 2 * n, -angle);
        set_phase(self->signal + 2 * ((length - n) % length), -angle);
    }
    transform(self, self->signal, self->kernel);
    for (int i = 0; i < 2 * length; i++)
        self->kernel[i] /= (float)length;
    return true;
}

Fourier *fourier_create(int size, Error *err) {
    Fourier *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    bool direct = largest_prime_factor(size) <= LARGEST_RADIX;
    self->kernels = KERNELS(spectral_kernels);
    self->size = size;
    self->direct_size = direct ? size : fourier_quick_size(2 * size - 1);
    if (plan_direct(self, err) && (direct || plan_bluestein(self, err)))
        return self;
    fourier_free(self);
    return NULL;
}

void fourier_free(Fourier *self) {
    if (!self)
        return;
    kiss_fft_free(self->kiss);
    free(self->places);
    free(self->twiddles);
    free(self->chirp);
    free(self->kernel);
    free(self->signal);
    free(self->result);
    free(self);
}

// The inverse transform is the forward one between two conjugations.
static void bluestein(Fourier *self, const float *in, float *out) {
    int size = self->size, length = self->direct_size;
    self->kernels->multiply_complex(in, false, self->chirp, self->signal, size);
    memset(self->signal + 2 * size, 0, 2 * sizeof(float) * (size_t)(length - size));
    transform(self, self->signal, self->result);
    self->kernels->multiply_complex(self->result, true, self->kernel, self->signal, length);
    transform(self, self->signal, self->result);
    self->kernels->multiply_complex(self->result, true, self->chirp, out, size);
}

void fourier_forward(Fourier *self, const float *in, float *out) {
    if (self->chirp)
        bluestein(self, in, out);
    else
        transform(self, in, out);
}
