// Tables of frames as a stream.
#pragma once

#include "stream/record.h"

// What is known about a table that has no "#" lines.
typedef struct {
    int kind;                  // KIND_*; KIND_ANY goes by the headings
    const FrontEnd *front_end; // or NULL
    const Names *classes;      // a model's, with its profiles and stride; or NULL
    const Profiles *profiles;
    int stride; // log-mel frames per frame of posteriors
    int lead;   // Header.lead, in log-mel frames
} TextHints;

// Reads the files ("-" is stdin), and writes one whole stream to `fd`. It fails after the end
// record if that counts failures.
bool stream_from_text(char *const *paths, int path_count, const TextHints *hints, int fd,
                      Error *err);
