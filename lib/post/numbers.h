// Numbers as text, several times faster than printf. Each returns the end, and writes no NUL.
#pragma once

enum { NUMBER_ROOM = 32 };

// The fewest digits that read back as the same finite float, give or take a tie.
char *put_float(char *to, float value);
// For 0 <= seconds < 1e12 and up to 6 decimals.
char *put_seconds(char *to, double seconds, int decimals);
// Rounds down to `decimals`, so that nothing outlasts a duration once it is printed.
double floor_seconds(double seconds, int decimals);
