#include "audio/framer.h"

#include <string.h>

#include "base/memory.h"

bool framer_start(Framer *self, const FrontEnd *front_end, int source_rate, Error *err) {
    *self = (Framer){.front_end = *front_end,
                     .length = frontend_window_length(front_end),
                     .lead = frontend_lead(front_end),
                     .source_rate = source_rate,
                     .resampler = self->resampler,
                     .held = {.values = self->held.values, .capacity = self->held.capacity}};
    return resampler_start(&self->resampler, source_rate, front_end->rate, err) &&
           samples_append(&self->held, NULL, (size_t)self->lead, err);
}

// Samples of the clip so far, after resampling and before the end is mirrored.
static int64_t clip_length(const Framer *self) {
    return self->dropped + (int64_t)self->held.count - self->lead;
}

// The edge is not repeated, and zeros stay where the clip is too short to mirror.
static void mirror(float *edge, int direction, int64_t count, int64_t clip_length) {
    for (int64_t i = 1; i <= MIN(count, clip_length - 1); i++)
        edge[direction * i] = edge[-direction * i];
}

static void mirror_start(Framer *self) {
    if (!self->mirrored)
        mirror(self->held.values + self->lead, -1, self->lead, clip_length(self));
    self->mirrored = true;
}

// Keeps the next frame, and enough to mirror the end. Waiting until as much can go as must move
// keeps the cost linear.
static void drop_used(Framer *self) {
    int64_t count = (int64_t)self->held.count;
    int64_t used = MIN(self->taken * self->front_end.hop - self->dropped, count - self->length - 1);
    if (2 * used < count)
        return;
    self->held.count -= (size_t)used;
    self->dropped += used;
    memmove(self->held.values, self->held.values + used, self->held.count * sizeof(float));
}

// Filters the held samples from `first` on. The clip becomes one sample shorter.
static void emphasize(Framer *self, size_t first) {
    float *values = self->held.values, factor = (float)self->front_end.preemphasis;
    float last = self->last_sample;
    size_t from = first, to = first, end = self->held.count;
    if (from < end && !self->has_last_sample) {
        last = values[from++];
        self->has_last_sample = true;
    }
    for (; from < end; from++) {
        float sample = values[from];
        values[to++] = sample - factor * last;
        last = sample;
    }
    self->held.count = to;
    self->last_sample = last;
}

static bool append(Framer *self, const float *values, size_t count, Error *err) {
    size_t first = self->held.count;
    if (!resampler_feed(&self->resampler, values, count, &self->held, err))
        return false;
    if (self->front_end.preemphasis != 0)
        emphasize(self, first);
    return true;
}

bool framer_feed(Framer *self, const float *values, size_t count, Error *err) {
    drop_used(self);
    self->source_count += (int64_t)count;
    if (!append(self, values, count, err))
        return false;
    if (clip_length(self) > self->lead)
        mirror_start(self);
    return true;
}

// The frames of a clip of `samples`: at least one.
static int64_t frame_total(const Framer *self, int64_t samples) {
    const FrontEnd *front_end = &self->front_end;
    int64_t hop = front_end->hop;
    if (!front_end->uncentred)
        return 1 + samples / hop;
    if (!front_end->patch)
        return 1 + MAX(samples - self->length, 0) / hop;
    int64_t past_first_patch = MAX(samples - self->length - (front_end->patch - 1) * hop, 0);
    int64_t in_patches =
        front_end->patch + ROUND_UP(past_first_patch, front_end->patch_hop * hop) / hop;
    return MIN(in_patches, 1 + MAX(samples - 1, 0) / hop);
}

bool framer_finish(Framer *self, Error *err) {
    if (!append(self, NULL, 0, err))
        return false;
    mirror_start(self);
    int64_t length = clip_length(self);
    size_t end = self->held.count;
    int padding = self->length - self->lead;
    if (!samples_append(&self->held, NULL, (size_t)padding, err))
        return false;
    if (!self->front_end.uncentred)
        mirror(self->held.values + end - 1, 1, padding, length);
    self->total = frame_total(self, length);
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
    int64_t last_start = self->dropped + (int64_t)self->held.count - self->length;
    return self->mirrored && last_start >= 0
               ? (int)(last_start / self->front_end.hop + 1 - self->taken)
               : 0;
}

int64_t framer_missing(const Framer *self, int count) {
    int64_t end = (self->taken + count - 1) * self->front_end.hop + self->length;
    return MAX(end - self->dropped - (int64_t)self->held.count, 0);
}

const float *framer_take(Framer *self, int count) {
    const float *first = self->held.values + (self->taken * self->front_end.hop - self->dropped);
    self->taken += count;
    return first;
}

double framer_duration(const Framer *self) {
    return (double)self->source_count / self->source_rate;
}
