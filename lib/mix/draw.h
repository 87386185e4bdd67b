// The random choices that scenes are made of.
#pragma once

#include <math.h>
#include <stdbool.h>

#include "base/random.h"

static inline bool draw_chance(Random *random, double share) {
    return random_uniform(random, 0, 1) < share;
}

// low .. high, both included.
static inline int draw_int(Random *random, int low, int high) {
    return low + (int)random_below(random, (uint64_t)(high - low) + 1);
}

// Uniform in the logarithm.
static inline double draw_scale(Random *random, double low, double high) {
    return low * pow(high / low, random_uniform(random, 0, 1));
}

// Within [-limit, limit], and mostly near 0.
static inline double draw_near_zero(Random *random, double limit) {
    double first = random_uniform(random, 0, limit);
    return first - random_uniform(random, 0, limit);
}

static inline float from_decibels(double db) {
    return (float)pow(10, db / 20);
}
