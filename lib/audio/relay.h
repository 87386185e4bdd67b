// Hands pieces of a clip to a sink that runs on another thread, so that the caller can decode on.
#pragma once

#include "base/error.h"

typedef bool SampleSink(void *context, const float *samples, int count, Error *err);

typedef struct Relay Relay;

// The sink gets the pieces one at a time and in order.
Relay *relay_create(SampleSink *sink, void *context, Error *err);
// Copies the samples. False once the sink has failed.
bool relay_pass(Relay *relay, const float *samples, int count, Error *err);
// Waits until the sink has taken everything.
bool relay_drain(Relay *relay, Error *err);
void relay_free(Relay *relay);
