// AMR's pauses. An encoder may send comfort noise or nothing in the place of silence, and ffmpeg's
// decoder drops such frames as errors.
#pragma once

#include "audio/bytes.h"

// The seconds of a whole AMR file at `origin` that has pauses. 0 for any other file.
double amr_length_with_pauses(Bytes *bytes, int64_t origin);
