// Cuts a clip that arrives in pieces, at any rate, into frames: it resamples, applies
// pre-emphasis, mirrors both ends for centred frames, and keeps only the samples that frames still
// need. Zero-initialise it.
#pragma once

#include <stdint.h>

#include "audio/samples.h"
#include "stream/frontend.h"

typedef struct {
    FrontEnd front_end;
    int length, lead; // samples in a frame, and those before the clip in the first frame
    int source_rate;
    Resampler resampler;
    Samples held;         // the padded clip, from position `dropped` on
    int64_t dropped;      //
    int64_t source_count; // samples fed
    int64_t taken, total; // frames; the total is known once finished
    float last_sample;    // before pre-emphasis, which waits for the next
    bool has_last_sample, mirrored, finished;
} Framer;

bool framer_start(Framer *framer, const FrontEnd *front_end, int source_rate, Error *err);
bool framer_feed(Framer *framer, const float *values, size_t count, Error *err);
bool framer_finish(Framer *framer, Error *err);
void framer_free(Framer *framer);

// Whole frames waiting.
int framer_ready(const Framer *framer);
// The samples, after resampling, that must still come before `count` frames are waiting.
int64_t framer_missing(const Framer *framer, int count);
// Takes the next `count` frames, which lie `hop` apart from the result on, until the next feed.
const float *framer_take(Framer *framer, int count);
double framer_duration(const Framer *framer);
