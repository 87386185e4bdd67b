#include "audio/clock_sync.h"

#include <math.h>

// All in seconds.
static const double DROPOUT = 0.4;    // a shorter loss is mended like drift
static const double CATCH_UP = 0.15;  // the time that audio which was only held up gets to arrive
static const double TOLERANCE = 0.05; // a smaller error is left
static const double WINDOW = 10;
static const double MAX_DRIFT = 0.3; // per window, for a source that counts as real time

static void forget_windows(ClockSync *self) {
    self->window_end = self->former_least = NAN;
    self->window_least = INFINITY;
}

ClockSync clock_sync_start(double start) {
    ClockSync self = {.start = start, .floor = start};
    forget_windows(&self);
    return self;
}

static void note_lateness(ClockSync *self, double estimate, double steady) {
    if (!self->is_late) {
        self->late_since = steady;
        self->late_from = self->position;
        self->late_least = estimate;
    }
    self->late_least = fmin(self->late_least, estimate);
    self->is_late = self->late_least > self->start + DROPOUT;
}

static bool follow_dropout(ClockSync *self, double steady) {
    if (steady - self->late_since < CATCH_UP)
        return false;
    self->is_late = false;
    self->floor = self->start;
    self->start = self->late_least;
    self->from = self->late_from;
    forget_windows(self);
    return true;
}

static bool follow_catching_up(ClockSync *self, double estimate) {
    if (self->floor == self->start || estimate > self->start - TOLERANCE)
        return false;
    self->start = estimate < self->floor + TOLERANCE ? self->floor : estimate;
    return true;
}

static bool follow_drift(ClockSync *self, double estimate, double steady) {
    if (isnan(self->window_end))
        self->window_end = steady + WINDOW;
    self->window_least = fmin(self->window_least, estimate);
    if (steady < self->window_end)
        return false;
    const double least = self->window_least;
    const bool is_real_time = fabs(least - self->former_least) <= MAX_DRIFT;
    forget_windows(self);
    self->former_least = least;
    if (!is_real_time)
        return false;
    const bool changes = fabs(least - self->start) > TOLERANCE;
    if (changes) {
        self->start = least;
        self->from = self->position;
    }
    self->floor = self->start;
    return changes;
}

bool clock_sync_update(ClockSync *self, double position, double steady, double wall) {
    const bool has_grown = position > self->position;
    const double estimate = wall - position;
    if (has_grown)
        note_lateness(self, estimate, steady);
    self->position = position;
    if (self->is_late)
        return follow_dropout(self, steady);
    return has_grown &&
           (follow_catching_up(self, estimate) || follow_drift(self, estimate, steady));
}
