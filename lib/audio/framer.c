#include "audio/framer.h"

#include <string.h>

#include "base/memory.h"

bool framer_start(Framer *self, const FrontEnd *front_end, int source_rate, Error *err) {
    *self = (Framer){.fft = front_end->fft,
                     .hop = front_end->hop,
                     .source_rate = source_rate,
                     .resampler = self->resampler,
                     .held = {.values = self->held.values, .capacity = self->held.capacity}};
    return resampler_start(&self->resampler, source_rate, front_end->rate, err) &&
           samples_append(&self->held, NULL, (size_t)self->fft / 2, err);
}

// Samples of the clip so far, after resampling and before the end is mirrored.
static int64_t clip_length(const Framer *self) {
    return self->dropped + (int64_t)self->held.count - self->fft / 2;
}

// The edge is not repeated, and zeros stay where the clip is too short to mirror.
static void mirror(float *edge, int direction, int64_t count, int64_t clip_length) {
    for (int64_t i = 1; i <= MIN(count, clip_length - 1); i++)
        edge[direction * i] = edge[-direction * i];
}

static void mirror_start(Framer *self) {
    if (!self->mirrored)
        mirror(self->held.values + self->fft / 2, -1, self->fft / 2, clip_length(self));
    self->mirrored = true;
}

// Keeps the next frame, and enough to mirror the end. Waiting until as much can go as must move
// keeps the cost linear.
static void drop_used(Framer *self) {
    int64_t count = (int64_t)self->held.count;
    int64_t used = MIN(self->taken * self->hop - self->dropped, count - self->fft - 1);
    if (2 * used < count)
        return;
    self->held.count -= (size_t)used;
    self->dropped += used;
    memmove(self->held.values, self->held.values + used, self->held.count * sizeof(float));
}

bool framer_feed(Framer *self, const float *values, size_t count, Error *err) {
    drop_used(self);
    self->source_count += (int64_t)count;
    if (!resampler_feed(&self->resampler, values, count, &self->held, err))
        return false;
    if (clip_length(self) > self->fft / 2)
        mirror_start(self);
    return true;
}

bool framer_finish(Framer *self, Error *err) {
    if (!resampler_feed(&self->resampler, NULL, 0, &self->held, err))
        return false;
    mirror_start(self);
    int64_t length = clip_length(self);
    size_t end = self->held.count;
    int padding = self->fft - self->fft / 2;
    if (!samples_append(&self->held, NULL, (size_t)padding, err))
        return false;
    mirror(self->held.values + end - 1, 1, padding, length);
    self->total = 1 + length / self->hop;
    self->finished = true;
    return true;
}

void framer_free(Framer *self) {
    resampler_stop(&self->resampler);
    samples_free(&self->held);
}

int framer_ready(const Framer *self) {
    if (self->finished)
        return (int)(self->total - self->taken);
    int64_t last_start = self->dropped + (int64_t)self->held.count - self->fft;
    return self->mirrored && last_start >= 0 ? (int)(last_start / self->hop + 1 - self->taken) : 0;
}

const float *framer_take(Framer *self, int count) {
    const float *first = self->held.values + (self->taken * self->hop - self->dropped);
    self->taken += count;
    return first;
}

double framer_duration(const Framer *self) {
    return (double)self->source_count / self->source_rate;
}
