// Channels to mono: their mean, with those inverted that would otherwise cancel the others.
#pragma once

#include "audio/decoder.h"

// Zero-initialise it.
typedef struct {
    int channels;
    int stride;    // frames between probes, on average
    float *probes; // [PROBES][channels]: a ring of frames from about the last second
    int64_t probe_count, judged_count; // all so far, and those at the last choice of signs
    int next_probe;                    // frames to pass over before it
    bool inverts, started;
    float signs[MAX_CHANNELS]; // 1 or -1
} Downmix;

bool downmix_start(Downmix *downmix, int channels, int rate, Error *err);
void downmix_free(Downmix *downmix);

// Replaces `values`, [frames][channels], by [frames]. The signs suit the last second up to the end
// of these frames, so give a second at a time unless `live`.
void downmix_mean(Downmix *downmix, float *values, int frames, bool live);
// The same, but takes one channel, counted from 0.
void downmix_pick(float *values, int frames, int channels, int channel);
