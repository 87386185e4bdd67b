// Seeded random numbers (SplitMix64). A generator is named by keys, such as seed, step and clip,
// so that what it draws does not depend on threads or on what ran before.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

Random random_seeded(uint64_t seed);
// An independent generator for `key`; `parent` is not advanced.
Random random_fork(Random parent, uint64_t key);

uint64_t random_bits(Random *random);
// 0 .. count - 1
uint64_t random_below(Random *random, uint64_t count);
// [low, high)
double random_uniform(Random *random, double low, double high);
double random_normal(Random *random);
