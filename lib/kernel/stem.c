#include "kernel/stem.h"

#include <string.h>

// One position of a filter [taps], transformed.
static double filter_at(const float *filter, int taps, int position) {
    static const double LINE[STEM_SIDE][3] = {
        {1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    double sum = 0;
    for (int tap = 0; tap < taps; tap++)
        sum +=
            LINE[position / STEM_SIDE][tap / 3] * LINE[position % STEM_SIDE][tap % 3] * filter[tap];
    return sum;
}

// The linear part's weights take in the pooling's quarter.
void stem_pack(const Stem *stem, const float *filters, const float *scale, const float *bias,
               const float *gate, const float *gate_bias) {
    const int channels = stem->channels, taps = tap_count(stem->missing_rows);
    for (int at = 0; at <= STEM_POSITIONS; at++) {
        const int z = 2 * at * PANEL, linear = z + PANEL;
        for (int c = 0; c < channels; c++)
            stem_column(stem, c)[z] =
                at == STEM_POSITIONS ? bias[c]
                                     : (float)(filter_at(filters + c * taps, taps, at) * scale[c]);
        for (int c = 0; c < channels; c++) {
            double sum = at < STEM_POSITIONS ? 0 : gate_bias[c];
            for (int from = 0; from < channels; from++)
                sum += (double)gate[c * channels + from] * stem_column(stem, from)[z];
            stem_column(stem, c)[linear] = (float)(sum / 4);
        }
    }
}

void stem_forward(const Stem *stem, const float *image, int frames, int first, int end, float *out,
                  float *scratch) {
    const size_t bands = stem->bands, padded = stem_padded_bands(stem->bands);
    memset(scratch, 0, STEM_SIDE * padded * sizeof(float));
    for (int row = first; row + 2 <= end; row += 2) {
        for (int i = 0, from = row - 1; i < STEM_SIDE; i++, from++) {
            if (from >= 0 && from < frames)
                memcpy(scratch + i * padded + 1, image + from * bands, bands * sizeof(float));
            else
                memset(scratch + i * padded + 1, 0, bands * sizeof(float));
        }
        KERNELS(stem_kernels)
            ->pooled_row(stem, scratch, out + row / 2 * (bands / 2) * stem->channels);
    }
}
