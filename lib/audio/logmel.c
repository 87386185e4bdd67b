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
    int period = MAX(front_end->periodic ? front_end->fft : front_end->fft - 1, 1);
    for (int i = 0; i < front_end->fft; i++)
        window[i] = (float)(mean - (1 - mean) * cos(2 * M_PI * i / period));
}

// Band b rises from corner b to corner b + 1 and falls to corner b + 2. Corners are evenly spaced
// on the HTK mel scale, which is linear in log(700 + Hz). The result is in bins.
static double corner(const FrontEnd *front_end, int index) {
    double low = 700 + front_end->low_hz, high = 700 + front_end->high_hz;
    double hz = low * pow(high / low, index / (front_end->bands + 1.0)) - 700;
    // As in torchaudio, the last bin counts as half the rate even if the size is odd.
    return hz * (front_end->fft - front_end->fft % 2) / front_end->rate;
}

static void fill_triangles(const FrontEnd *front_end, BandSpan *spans, float *weights) {
    for (int band = 0; band < front_end->bands; band++) {
        double left = corner(front_end, band), peak = corner(front_end, band + 1);
        double right = corner(front_end, band + 2);
        int first = MAX((int)ceil(left), 0), last = MIN((int)floor(right), front_end->fft / 2);
        for (int bin = first; bin <= last; bin++)
            weights[bin - first] =
                (float)fmin((bin - left) / (peak - left), (right - bin) / (right - peak));
        spans[band] = (BandSpan){first, ROUND_UP(last + 1 - first, SPECTRAL_PAD)};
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
    if (!(self->spectrum = spectrum_create(front_end->fft, err)) ||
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
        kernels->decibels(self->bands, front_end->bands, front_end->power == 1 ? 20 : 10,
                          (float)front_end->floor_db, (float)front_end->ceiling_db);
        memcpy(out + frame * bands, self->bands, bands * sizeof *out);
    }
}
