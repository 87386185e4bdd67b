// Clock times as ISO 8601 text. They are on the recorder's clock, so they have no zone.
#pragma once

#include <stdbool.h>

typedef struct {
    char text[40];
} ClockText;

// Like 2024-05-01T06:30:00.250, from seconds since 1970-01-01T00:00:00; "" if there is no such
// date.
ClockText clock_format(double seconds);
// The reverse, also with a blank for the T or without the fraction; NAN for any other text.
double clock_parse(const char *text);
