// Changes to a sound's length and pitch.
#pragma once

#include "mix/bank.h"
#include "mix/draw.h"

// Samples that must be addressable on both sides of an input to warp_pitch and warp_time.
#define WARP_MARGIN(rate) ((rate) / 10 + 256)

// `count` samples of the sound: a random part, or random parts joined by crossfades.
void warp_sustain(const Sound *sound, int rate, Random *random, float *out, int count);
// Plays `in` at `ratio` times its rate. It reads (count - 1) * ratio samples and two more.
void warp_pitch(const float *in, double ratio, float *out, int count);
// Fits `in` into `count` samples at the same pitch, by joining grains where their waves agree.
void warp_time(const float *in, int in_count, int rate, float *out, int count);
// Fades the first and the last samples; a length may be 0.
void fade_ends(float *samples, int count, int fade_in, int fade_out);
