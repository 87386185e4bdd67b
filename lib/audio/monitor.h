// Watches a source that delivers as it records, for stalls, digital silence and clock errors.
#pragma once

#include "audio/clock_sync.h"
#include "stream/status.h"

enum { DEFAULT_DEAD_SECONDS = 5, MAX_DEAD_SECONDS = 86400 };

typedef struct {
    double dead_after;  // seconds without audio, or of one sample value; 0 for never
    bool follows_clock; // the clip started at the wall clock's "now"
} MonitorSettings;

typedef bool StatusSink(void *context, const Status *status, Error *err);

// Fill in the first five members, and zero the rest.
typedef struct {
    MonitorSettings settings;
    int rate;
    ClockSync clock;
    StatusSink *sink;
    void *context;

    int state;                  // STATE_*
    int64_t count, steady_from; // samples heard, and where the run of `last_sample` began
    float last_sample;
    int64_t count_at_wait;
    double waits_since;
} Monitor;

bool monitor_hear(Monitor *monitor, const float *samples, int count, Error *err);
// To be called before each wait for audio, and several times a second during it.
bool monitor_wait(Monitor *monitor, Error *err);
bool monitor_end(Monitor *monitor, Error *err);
