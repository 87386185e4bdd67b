#include "mix/warp.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/signal.h"

enum { GRAINS_PER_SECOND = 50, SEARCH_LAGS = 4 * CORRELATE_PAD };

void warp_sustain(const Sound *sound, int rate, Random *random, float *out, int count) {
    const SignalKernels *kernels = KERNELS(signal_kernels);
    if (count <= sound->count) {
        kernels->widen(out, sound->samples + draw_int(random, 0, sound->count - count), count);
        return;
    }
    int edge = sound->count / 12; // where a device starts or stops
    int usable = sound->count - 2 * edge, fade = MIN(rate / 5, usable / 4);
    for (int done = 0, overlap = 0; done < count; overlap = fade) {
        int length = draw_int(random, usable - usable / 2, usable);
        const int16_t *part = sound->samples + edge + draw_int(random, 0, usable - length);
        done -= overlap;
        length = MIN(length, count - done);
        for (int i = 0; i < overlap; i++) { // equal power, as the parts are unrelated
            float share = (float)i / (float)overlap;
            out[done + i] = out[done + i] * sqrtf(1 - share) + part[i] * sqrtf(share);
        }
        kernels->widen(out + done + overlap, part + overlap, length - overlap);
        done += length;
    }
}

// Cubic interpolation, at a position in 32.32 fixed point.
void warp_pitch(const float *in, double ratio, float *out, int count) {
    int64_t step = (int64_t)(ratio * 0x1p32), position = 0;
    for (int i = 0; i < count; i++, position += step) {
        const float *at = in + (position >> 32);
        float t = (float)(uint32_t)position * 0x1p-32f;
        float slope = 0.5f * (at[1] - at[-1]), next_slope = 0.5f * (at[2] - at[0]);
        float rise = at[1] - at[0], cubic = slope + next_slope - 2 * rise;
        out[i] = at[0] + t * (slope + t * (rise - slope - cubic + t * cubic));
    }
}

static const float *best_match(const float *wanted, int length, const float *around) {
    float scores[SEARCH_LAGS];
    const float *first = around - SEARCH_LAGS / 2;
    KERNELS(signal_kernels)->correlate(wanted, 1, length, first, scores, SEARCH_LAGS);
    int best = SEARCH_LAGS / 2;
    for (int lag = 0; lag < SEARCH_LAGS; lag++)
        if (scores[lag] > scores[best])
            best = lag;
    return first + best;
}

void warp_time(const float *in, int in_count, int rate, float *out, int count) {
    int grain = rate / GRAINS_PER_SECOND, fade = grain / 2;
    const float *sequel = in; // of the grain before
    for (int done = 0; done < count; done += grain) {
        int length = MIN(grain, count - done);
        // Both ends stay where they are, so that the label fits.
        int64_t place = (int64_t)done * MAX(in_count - grain, 0) / MAX(count - grain, 1);
        const float *next = done ? best_match(sequel, fade, in + MIN(place, in_count)) : in;
        memcpy(out + done, next, (size_t)length * sizeof *out);
        for (int i = 0; i < MIN(fade, length); i++)
            out[done + i] = sequel[i] + (next[i] - sequel[i]) * ((float)i * (1.0f / (float)fade));
        sequel = next + grain;
    }
}

void fade_ends(float *samples, int count, int fade_in, int fade_out) {
    fade_in = MIN(fade_in, count / 2);
    fade_out = MIN(fade_out, count / 2);
    for (int i = 0; i < fade_in; i++)
        samples[i] *= (float)(i + 1) / (float)(fade_in + 1);
    for (int i = 0; i < fade_out; i++)
        samples[count - 1 - i] *= (float)(i + 1) / (float)(fade_out + 1);
}
