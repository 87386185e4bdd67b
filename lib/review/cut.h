// events-cut's work: a WAV file per event, in a folder per class. No file is ever replaced.
#pragma once

#include "review/excerpts.h"

typedef struct {
    ExcerptSettings excerpts;
    const char *folder;
    int per_class; // the most new files for a class, most confident first
} CutSettings;

typedef struct {
    int written;
    int earlier; // events that the folder held already
    int moved;   // files of those, because of a verdict
    int failed;  // recordings, each of which has been reported
} CutCounts;

// Rejected events go to the folder of counter-examples, unless they were relabelled. So do
// their files from an earlier run, if nobody has moved those.
bool cut_events(const ReviewInputs *inputs, const CutSettings *settings, CutCounts *counts,
                Error *err);
