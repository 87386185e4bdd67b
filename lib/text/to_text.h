// A stream as a table.
#pragma once

#include <stdio.h>

#include "stream/reader.h"

typedef enum {
    TEXT_FRAMES,
    TEXT_META,        // frames, and "#" lines for all else
    TEXT_TAGS,        // a row per clip: the highest tag of its windows
    TEXT_WINDOW_TAGS, // a row per window, with its times
    TEXT_SCORE_FILES, // a file of frames per clip, as sed_scores_eval reads them
} TextLayout;

// Reads the whole stream. `folder` is for TEXT_SCORE_FILES, and `out` for the others. It fails
// after the end record if that counts failures.
bool stream_to_text(StreamReader *reader, TextLayout layout, const char *folder, FILE *out,
                    Error *err);
