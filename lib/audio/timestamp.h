// Clock times, as seconds since 1970-01-01T00:00:00 on the same clock: no time zone is applied.
#pragma once

#include "audio/bytes.h"

// "2024-05-01T06:30:00", with any or no separators, and optionally a fraction and a "Z".
bool timestamp_parse(const char *text, double *seconds, Error *err);
// The time in the path's base name, in the forms that wav2mel(1) lists. Fails if it is ambiguous.
bool timestamp_in_name(const char *path, double *seconds, Error *err);
// The time that the recorder wrote into a file (not a pipe): GUANO's, else AudioMoth's, else BWF's.
bool timestamp_in_file(Bytes *bytes, double *seconds, Error *err);
// The local clock.
double timestamp_now(void);
