// Clock times, as seconds since 1970-01-01T00:00:00 on the same clock: no time zone is applied.
#pragma once

#include "base/error.h"

// "2024-05-01T06:30:00", with any or no separators, and optionally a fraction and a "Z".
bool timestamp_parse(const char *text, double *seconds, Error *err);
// The first such time, in whole seconds, within the path's base name.
bool timestamp_in_name(const char *path, double *seconds, Error *err);
// The local clock.
double timestamp_now(void);
