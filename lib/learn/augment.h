// Makes and changes sounds in the log-mel domain, for any front end.
#pragma once

#include "base/random.h"
#include "stream/frontend.h"

// The level of a frame [bands], in dB above digital silence.
float frame_level(const FrontEnd *front_end, const float *frame);
// Fills [frames][bands] with steady noise of a random colour, at about this level.
void make_noise(const FrontEnd *front_end, double level, Random random, int frames, float *logmel);
// Changes the pitch, colour and gain of [frames][bands] at random, and adds noise below `peak`,
// which is its highest level.
void augment(const FrontEnd *front_end, double peak, Random random, int frames, float *logmel);
