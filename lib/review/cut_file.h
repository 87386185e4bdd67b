// One event's audio as a WAV file. Both calls change `path` while they work.
#pragma once

#include "review/excerpts.h"

// Makes the folders before each slash of `path`.
bool make_parents(char *path, Error *err);
// Makes its folders too. The file appears whole or not at all.
bool cut_file_write(char *path, const Excerpt *excerpt, Error *err);
