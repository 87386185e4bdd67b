// Random rooms and microphones.
#pragma once

#include "base/error.h"
#include "mix/draw.h"

// Adds to `mix` what a room returns of `sent`, with as much energy as that has. It falls by 60 dB
// in `decay` seconds. `sent` and the two scratch buffers of `count` samples are overwritten.
void add_room(float *mix, float *sent, float *const scratch[2], int count, int rate, double decay,
              Random *random);

// Band limits and colour.
void apply_microphone(float *mix, int count, int rate, Random *random);
// Resamples to 8 kHz and back.
bool apply_telephone_rate(float *mix, int count, int rate, Error *err);
