#include "audio/logmel.h"

#include <math.h>
#include <string.h>

#include "audio/fourier.h"
#include "audio/spectrum.h"
#include "base/memory.h"
#include "kernel/spectral.h"

struct LogMel {
    const SpectralKernels *kernels;
    FrontEnd front_end;
    Spectrum *spectrum;
    BandSpan *spans;         // [bands], padded with empty ones
    float *window, *weights; // [fft]; the spans' weights
    float *bins, *bands;     // one frame's scratch
};

static void fill_window(const FrontEnd *front_end, float *window) {
    double mean = front_end->window == WINDOW_HAMMING ? 0.54 : 0.5;
    int length = frontend_window_length(front_end);
    int period = MAX(front_end->periodic ? length : length - 1, 1);
    for (int i = 0; i < length; i++)
        window[i] = (float)(mean - (1 - mean) * cos(2 * M_PI * i / period));
}

// Slaney's scale is linear up to 15 mels at 1 kHz, and then gains 27 for each factor of 6.4.
static double slaney_mels(double hz) {
    return hz < 1000 ? hz * 15 / 1000 : 15 + 27 * log(hz / 1000) / log(6.4);
}

static double slaney_hz(double mels) {
    return mels < 15 ? mels * 1000 / 15 : 1000 * pow(6.4, (mels - 15) / 27);
}

// Band b rises from corner b to corner b + 1 and falls to corner b + 2. Corners are evenly spaced
// in mels. The HTK scale is linear in log(700 + Hz).
static double corner_hz(const FrontEnd *front_end, int index) {
    double share = index / (front_end->bands + 1.0);
    if (front_end->mel_bank == MEL_BANK_SLANEY) {
        double low = slaney_mels(front_end->low_hz), high = slaney_mels(front_end->high_hz);
        return slaney_hz(low + (high - low) * share);
    }
    double low = 700 + front_end->low_hz, high = 700 + front_end->high_hz;
    return low * pow(high / low, share) - 700;
}

// As in torchaudio, the last bin counts as half the rate even if the size is odd.
static double bin_of(const FrontEnd *front_end, double hz) {
    return hz * (front_end->fft - front_end->fft % 2) / front_end->rate;
}

// A bin's place on the axis along which the sides of the triangles are straight.
static double warp(const FrontEnd *front_end, double bin) {
    return front_end->mel_bank == MEL_BANK_KALDI ? log(bin_of(front_end, 700) + bin) : bin;
}

static BandSpan fill_triangle(const FrontEnd *front_end, int band, float *weights) {
    double low_hz = corner_hz(front_end, band), high_hz = corner_hz(front_end, band + 2);
    int first = MAX((int)ceil(bin_of(front_end, low_hz)), 0);
    int last = MIN((int)floor(bin_of(front_end, high_hz)), front_end->fft / 2);
    double left = warp(front_end, bin_of(front_end, low_hz));
    double peak = warp(front_end, bin_of(front_end, corner_hz(front_end, band + 1)));
    double right = warp(front_end, bin_of(front_end, high_hz));
    double height = front_end->mel_bank == MEL_BANK_SLANEY ? 2 / (high_hz - low_hz) : 1;
    for (int bin = first; bin <= last; bin++) {
        double at = warp(front_end, bin);
        weights[bin - first] =
            (float)(height * fmin((at - left) / (peak - left), (right - at) / (right - peak)));
    }
    return (BandSpan){first, ROUND_UP(last + 1 - first, SPECTRAL_PAD)};
}

static void fill_triangles(const FrontEnd *front_end, BandSpan *spans, float *weights) {
    for (int band = 0; band < front_end->bands; band++) {
        spans[band] = fill_triangle(front_end, band, weights);
        weights += spans[band].count;
    }
}

LogMel *logmel_create(const FrontEnd *front_end, Error *err) {
    LogMel *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    int bins = front_end->fft / 2 + 1, bands = ROUND_UP(front_end->bands, SPECTRAL_PAD);
    self->kernels = KERNELS(spectral_kernels);
    self->front_end = *front_end;
    if (!(self->spectrum =
              spectrum_create(front_end->fft, frontend_window_length(front_end), err)) ||
        !(self->spans = allocate((size_t)bands, sizeof *self->spans, err)) ||
        !(self->window = allocate_padded(front_end->fft, err)) ||
        !(self->weights = allocate_padded(2 * bins + (SPECTRAL_PAD + 1) * bands, err)) ||
        !(self->bins = allocate_padded(bins, err)) ||
        !(self->bands = allocate_padded(bands, err))) {
        logmel_free(self);
        return NULL;
    }
    fill_window(front_end, self->window);
    fill_triangles(front_end, self->spans, self->weights);
    return self;
}

void logmel_free(LogMel *self) {
    if (!self)
        return;
    spectrum_free(self->spectrum);
    free(self->spans);
    free(self->window);
    free(self->weights);
    free(self->bins);
    free(self->bands);
    free(self);
}

void logmel_compute(LogMel *self, const float *samples, int frame_count, float *out) {
    const FrontEnd *front_end = &self->front_end;
    const SpectralKernels *kernels = self->kernels;
    size_t bands = (size_t)front_end->bands;
    for (size_t frame = 0; frame < (size_t)frame_count; frame++) {
        spectrum_power(self->spectrum, samples + frame * front_end->hop, self->window, self->bins);
        if (front_end->power == 1)
            kernels->square_root(self->bins, front_end->fft / 2 + 1);
        kernels->sum_bands(self->bins, self->spans, self->weights, self->bands, front_end->bands);
        if (front_end->logarithm == LOGARITHM_LN)
            kernels->logarithms(self->bands, front_end->bands, (float)front_end->log_epsilon,
                                (float)front_end->log_offset, (float)front_end->log_scale);
        else
            kernels->decibels(self->bands, front_end->bands, front_end->power == 1 ? 20 : 10,
                              (float)front_end->floor_db, (float)front_end->ceiling_db);
        memcpy(out + frame * bands, self->bands, bands * sizeof *out);
    }
}
