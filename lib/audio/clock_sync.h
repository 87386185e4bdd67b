// Keeps a live clip's clock times true. Audio arrives after it was heard, never before, so the
// least of (wall clock - audio received) over some time is the clock time of the clip's start.
// That estimate is followed
// - at once, when it rises and stays up: audio was lost in a dropout;
// - slowly, while the source keeps to real time: its rate is slightly off, or the clock was set.
// A file that is piped faster than real time does neither.
#pragma once

#include <stdbool.h>

typedef struct {
    double start;    // the clock time of position 0, as it holds from `from` on
    double from;     // seconds of audio
    double floor;    // `start` before the last dropout, to which late audio can bring it back
    double position; // at the last update
    bool is_late;    // and it is not yet known whether audio was lost
    double late_since, late_from, late_least;
    double window_end, window_least, former_least;
} ClockSync;

ClockSync clock_sync_start(double start);
// To be called whenever all audio so far, `position` seconds, has been read, and again from time
// to time while no more comes. `steady` is a clock that never steps, and `wall` the one to follow.
// True if `start` has changed.
bool clock_sync_update(ClockSync *sync, double position, double steady, double wall);
