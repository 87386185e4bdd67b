#include "post/clip_clock.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_SPANS = 4096 }; // weeks of drift

// Frames smear a sound by up to this many seconds, which must not carry it across a dropout.
static const double SMEAR = 0.15;

bool clip_clock_set(ClipClock *self, double position, double time, Error *err) {
    while (self->count && self->spans[self->count - 1].from >= position)
        self->count--;
    if (self->count == MAX_SPANS) {
        self->count /= 2;
        memcpy(self->spans, self->spans + self->count, self->count * sizeof *self->spans);
    }
    if (!RESERVE(self->spans, self->capacity, self->count + 1, err))
        return false;
    self->spans[self->count++] = (struct ClockSpan){position, time - position};
    return true;
}

static double start_at(const ClipClock *self, double position) {
    size_t span = self->count - 1;
    while (span > 0 && self->spans[span].from > position)
        span--;
    return self->spans[span].start;
}

double clip_clock_onset(const ClipClock *self, double onset) {
    return start_at(self, onset + SMEAR) + onset;
}

double clip_clock_offset(const ClipClock *self, double onset, double offset) {
    return start_at(self, MAX(onset + SMEAR, offset - SMEAR)) + offset;
}
