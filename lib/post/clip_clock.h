// From seconds of a clip's audio to the wall clock, across a live source's dropouts and drift.
#pragma once

#include <stddef.h>

#include "base/error.h"

// Zero-initialise it.
typedef struct {
    struct ClockSpan {
        double from, start; // from this second of audio on, second 0 counts as this clock time
    } * spans;              // in order; none if the clip has no start time
    size_t count, capacity;
} ClipClock;

// Says that `position` is at `time`, in the place of all that was said about later positions.
bool clip_clock_set(ClipClock *clock, double position, double time, Error *err);
// The clock must have been set.
double clip_clock_onset(const ClipClock *clock, double onset);
double clip_clock_offset(const ClipClock *clock, double onset, double offset);
