#include "base/random.h"

#include <math.h>

Random random_seeded(uint64_t seed) {
    return random_fork((Random){0}, seed);
}

Random random_fork(Random parent, uint64_t key) {
    Random mixed = {random_bits(&parent) ^ key};
    return (Random){random_bits(&mixed)};
}

uint64_t random_bits(Random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t random_below(Random *random, uint64_t count) {
    return random_bits(random) % count;
}

double random_uniform(Random *random, double low, double high) {
    return low + (high - low) * (double)(random_bits(random) >> 11) * 0x1p-53;
}

double random_normal(Random *random) {
    double radius = sqrt(-2 * log(1 - random_uniform(random, 0, 1)));
    return radius * cos(random_uniform(random, 0, 2 * M_PI));
}
