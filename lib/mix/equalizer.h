// A chain of second-order filters. Zero-initialise it, with the rate.
#pragma once

#include "mix/draw.h"

enum { MAX_SECTIONS = 8 };

typedef enum { LOW_PASS, HIGH_PASS, LOW_SHELF, HIGH_SHELF, PEAK } FilterShape;

// gain (1 + b1 / z + b2 / z^2) / (1 + a1 / z + a2 / z^2)
typedef struct {
    float gain, b1, b2, a1, a2;
} Section;

typedef struct {
    int rate, count;
    Section sections[MAX_SECTIONS];
} Equalizer;

// The passes ignore `db`.
void equalizer_add(Equalizer *equalizer, FilterShape shape, double hz, double q, double db);
// Adds four sections: two sets and two peaks, each of up to `limit_db` either way.
void equalizer_add_colour(Equalizer *equalizer, Random *random, double limit_db);
void equalizer_apply(const Equalizer *equalizer, float *samples, int count);
