// Scores clips with an ensemble of causal models, a chunk at a time, for the predictor. Chunks lie
// in the slots of its queue: each is planned and delivered in order, and scored on any thread.
// Internal to lib/nn.
#pragma once

#include "nn/predictor.h"

typedef struct Streamer Streamer;

// A chunk has up to `frames` input frames. Live, each output frame is delivered at once, with tags
// of its own; else frames wait for their window's tags.
Streamer *streamer_create(const Ensemble *ensemble, int frames, bool live, int threads, int slots,
                          Error *err);
void streamer_free(Streamer *streamer);

// The clip's next `frames` frames, which may be none, are the chunk in this slot.
bool streamer_plan(Streamer *streamer, int slot, int frames, bool is_last, Error *err);
// logmel [frames][bands]
void streamer_score(Streamer *streamer, int slot, int thread, const float *logmel);
bool streamer_deliver(Streamer *streamer, int slot, RecordSink *sink, void *context, Error *err);
