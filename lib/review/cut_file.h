// One event's audio as a WAV file.
#pragma once

#include "review/excerpts.h"

// Makes its folders too, as make_parents does. The file appears whole or not at all.
bool cut_file_write(char *path, const Excerpt *excerpt, Error *err);
