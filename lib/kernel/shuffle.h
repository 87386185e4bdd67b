// Shuffles by a formula of the lane number, for *.simd.c files.
#pragma once

#include "kernel/vector.h"

// EACH_LANE(f) lists f(0) .. f(LANES - 1), for shuffles.
#define FOUR_LANES(f, at) f(at), f((at) + 1), f((at) + 2), f((at) + 3)
#if LANES == 16
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#elif LANES == 8
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#else
#define EACH_LANE(f) FOUR_LANES(f, 0)
#endif
#define SHUFFLE(a, b, f) __builtin_shufflevector(a, b, EACH_LANE(f))

#define EVENS(i) (2 * (i))
#define ODDS(i) (2 * (i) + 1)
