#include "audio/monitor.h"

#include "audio/timestamp.h"
#include "base/progress.h"

static double position_of(const Monitor *self) {
    return (double)self->count / self->rate;
}

static bool enter(Monitor *self, int state, Error *err) {
    if (state == self->state)
        return true;
    self->state = state;
    Status status = {STATUS_SOURCE, position_of(self), state, self->settings.follows_clock,
                     timestamp_now()};
    return self->sink(self->context, &status, err);
}

static bool is_too_long(const Monitor *self, double seconds) {
    return self->settings.dead_after > 0 && seconds >= self->settings.dead_after;
}

// Silence need not be 0: A-law has no such value, and a dead converter may hold any.
bool monitor_hear(Monitor *self, const float *samples, int count, Error *err) {
    const float last = samples[count - 1];
    int run_start = count - 1;
    while (run_start > 0 && samples[run_start - 1] == last)
        run_start--;
    if (run_start > 0 || last != self->last_sample)
        self->steady_from = self->count + run_start;
    self->last_sample = last;
    self->count += count;
    const double steady_seconds = (double)(self->count - self->steady_from) / self->rate;
    return enter(self, is_too_long(self, steady_seconds) ? STATE_SILENT : STATE_LISTENING, err);
}

bool monitor_wait(Monitor *self, Error *err) {
    const double now = clock_seconds();
    if (!self->count)
        return true;
    if (self->count > self->count_at_wait)
        self->waits_since = now;
    self->count_at_wait = self->count;
    ClockSync *clock = &self->clock;
    if (self->settings.follows_clock &&
        clock_sync_update(clock, position_of(self), now, timestamp_now())) {
        Status status = {STATUS_CLOCK, clock->from, .has_time = true,
                         .time = clock->start + clock->from};
        if (!self->sink(self->context, &status, err))
            return false;
    }
    return !is_too_long(self, now - self->waits_since) || enter(self, STATE_STALLED, err);
}

bool monitor_end(Monitor *self, Error *err) {
    return !self->count || enter(self, STATE_ENDED, err);
}
