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

struct Fourier {
    const SpectralKernels *kernels;
    int size;              // as asked for
    int direct_size, part; // as transformed: size, or the convolution's length
    kiss_fft_cfg kiss;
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
    for (int part = LONG_PARTS; part <= 96; part += 16) { // 64, 80 and 96
        int size = part;
        while (size < at_least)
            size *= 2;
        best = MIN(best, size);
    }
    return best;
}

static void transform(const Fourier *self, const float *in, int stride, float *out, int size) {
    if (size == self->part) {
        kiss_fft_stride(self->kiss, (const kiss_fft_cpx *)in, (kiss_fft_cpx *)out, stride);
        return;
    }
    int half = size / 2;
    transform(self, in, 2 * stride, out, half);
    transform(self, in + 2 * stride, 2 * stride, out + 2 * half, half);
    self->kernels->merge_halves(out, self->twiddles + 2 * (half - self->part), half);
}

static void set_phase(float *value, double angle) {
    value[0] = (float)cos(angle);
    value[1] = (float)sin(angle);
}

static bool plan_direct(Fourier *self, int smallest_part, Error *err) {
    self->part = self->direct_size;
    while (self->part >= 2 * smallest_part && self->part % SPECTRAL_PAD == 0)
        self->part /= 2;
    if (!(self->kiss = kiss_fft_alloc(self->part, false, NULL, NULL)))
        return FAIL(err, "out of memory");
    if (!(self->twiddles = allocate_padded(2 * (self->direct_size - self->part), err)))
        return false;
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
    transform(self, self->signal, 1, self->kernel, length);
    for (int i = 0; i < 2 * length; i++)
        self->kernel[i] /= (float)length;
    return true;
}

Fourier *fourier_create(int size, int smallest_part, Error *err) {
    Fourier *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    bool direct = largest_prime_factor(size) <= LARGEST_RADIX;
    self->kernels = KERNELS(spectral_kernels);
    self->size = size;
    self->direct_size = direct ? size : fourier_quick_size(2 * size - 1);
    if (plan_direct(self, smallest_part, err) && (direct || plan_bluestein(self, err)))
        return self;
    fourier_free(self);
    return NULL;
}

void fourier_free(Fourier *self) {
    if (!self)
        return;
    kiss_fft_free(self->kiss);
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
    transform(self, self->signal, 1, self->result, length);
    self->kernels->multiply_complex(self->result, true, self->kernel, self->signal, length);
    transform(self, self->signal, 1, self->result, length);
    self->kernels->multiply_complex(self->result, true, self->chirp, out, size);
}

void fourier_forward(Fourier *self, const float *in, float *out) {
    if (self->chirp)
        bluestein(self, in, out);
    else
        transform(self, in, 1, out, self->size);
}
