#include "kernel/stem.h"

#include <string.h>

void stem_pack(const Stem *stem, const float *filters, const float *scale, const float *bias,
               const float *gate, const float *gate_bias) {
    const int channels = stem->channels, taps = tap_count(stem->missing_rows);
    for (int tap = 0; tap <= TAPS; tap++) {
        const int z = 2 * tap * PANEL, linear = z + PANEL;
        for (int c = 0; c < channels; c++)
            stem_column(stem, c)[z] = tap == TAPS  ? bias[c]
                                      : tap < taps ? filters[c * taps + tap] * scale[c]
                                                   : 0;
        for (int c = 0; c < channels; c++) {
            double sum = tap < TAPS ? 0 : gate_bias[c];
            for (int from = 0; from < channels; from++)
                sum += (double)gate[c * channels + from] * stem_column(stem, from)[z];
            stem_column(stem, c)[linear] = (float)sum;
        }
    }
}

void stem_forward(const Stem *stem, const float *image, int frames, int first, int end, float *out,
                  float *scratch) {
    const int bands = stem->bands;
    for (int row = first; row + 2 <= end; row += 2) {
        memset(scratch, 0, 4 * (bands + 2) * sizeof(float));
        for (int from = MAX(row - 1, 0); from < MIN(row + 3, frames); from++)
            memcpy(scratch + (from - row + 1) * (bands + 2) + 1, image + from * bands,
                   bands * sizeof(float));
        KERNELS(stem_kernels)
            ->pooled_row(stem, scratch, out + row / 2 * (bands / 2) * stem->channels);
    }
}
