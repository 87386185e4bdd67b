// A detector between a stream reader and text output.
#pragma once

#include <stdio.h>

#include "stream/reader.h"

typedef struct {
    int format; // FORMAT_*
    bool confidence;
    bool clock;         // columns of clock times, even if the first clip has no start time
    const char *folder; // a file per clip in there, or NULL
} EventOutput;

// Reads the whole stream. Events that are open where it breaks off are closed there. It fails
// after the end record if that counts failures.
bool write_events(StreamReader *reader, const ClassSettings *settings, const EventOutput *output,
                  FILE *out, Error *err);
