// Generated sounds, at no set level. Each fills `count` samples, and returns how many of them
// pass until it has last sounded.
#pragma once

#include "mix/draw.h"

typedef int Generator(float *out, int count, int rate, Random *random);

Generator generate_noise; // from hiss to rumble
Generator generate_hum;   // of the mains
Generator generate_buzz;  // of a small motor
Generator generate_alarm; // beeps, sirens and bells
