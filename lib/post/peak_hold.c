#include "post/peak_hold.h"

void hold_peaks(float *scores, size_t frames, int width, const float *ratios, float *peaks) {
    for (size_t frame = 0; frame < frames; frame++, scores += width) {
        for (int c = 0; c < width; c++) {
            if (scores[c] < peaks[c] && scores[c] * ratios[c] > peaks[c])
                scores[c] = peaks[c];
            peaks[c] = scores[c];
        }
    }
}
