// The audio around each event. A recording is read once, from front to back, and several are read
// at a time.
#pragma once

#include "base/options.h"
#include "review/recordings.h"

enum { MAX_EXCERPT_SECONDS = 600 };

typedef struct {
    double context;    // seconds before and after the event
    double max_length; // seconds of the event itself; the rest is left out
    int channel;       // from 1; 0 is the mean of all
    int threads;
} ExcerptSettings;

#define EXCERPT_OPTIONS(settings)                                                                  \
    OPTION_REAL('c', "context", "SECONDS", &(settings)->context, 0, 60,                            \
                "audio before and after each event (default: 0.5)"),                               \
        OPTION_INT(0, "channel", "N", &(settings)->channel, 1, 256,                                \
                   "the channel to take, from 1 (default: the mean of all)"),                      \
        OPTION_THREADS(&(settings)->threads)

typedef struct {
    size_t event; // an index of the list
    const float *samples;
    int count, rate;
} Excerpt;

// Called on any thread; `thread` is below settings->threads. A failure ends the whole run.
typedef bool ExcerptSink(void *context, int thread, const Excerpt *excerpt, Error *err);

// Gives `sink` each event that is `wanted` and has a recording. A recording that cannot be read as
// far as its events is reported and counted in *failed, and the others are still read.
bool excerpts_read(const ReviewInputs *inputs, const bool *wanted, const ExcerptSettings *settings,
                   ExcerptSink *sink, void *context, int *failed, Error *err);
