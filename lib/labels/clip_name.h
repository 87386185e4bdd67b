// The parts of a clip's name.
#pragma once

#include <stddef.h>

#include "base/utf8.h"

// Whether the name ends like an audio or a video file, in any letter case.
bool has_media_extension(const char *name);
// The length without such an extension. No other counts, since names such as Y0a_30.000_40.000
// come without one too.
size_t clip_stem_length(const char *name);
// What follows the last "../", without slashes or "./" in front.
const char *clip_relative_name(const char *name);

// What a round of matching disregards.
enum { NO_EXTENSION = 1, NO_FOLDERS = 2, NO_CASE = 4 };

// The name in NFC, with single forward slashes and none in front, less what the round disregards
// besides folders. The result may be in `key`.
const char *clip_key(const char *name, int round, NormalText *key);
