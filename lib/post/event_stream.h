// A detector between a stream reader and text output.
#pragma once

#include <stdio.h>

#include "labels/class_map.h"
#include "stream/reader.h"

typedef struct {
    int format; // FORMAT_*
    bool confidence;
    bool clock;              // columns of clock times, even if the first clip has no start time
    const char *folder;      // a file per clip in there, or NULL
    const double *cooldowns; // as in DetectorSetup
} EventOutput;

// Reads the whole stream, and writes the events of the map's classes. The map's sources are the
// stream's classes, and `decisions` has one per link. Events that are open where the stream breaks
// off are closed there. It fails after the end record if that counts failures.
bool write_events(StreamReader *reader, const ClassMap *map, const Decision *decisions,
                  const EventOutput *output, FILE *out, Error *err);
