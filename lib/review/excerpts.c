#include "review/excerpts.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "audio/decoder.h"
#include "audio/samples.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/progress.h"

typedef struct {
    Decoder *decoder;
    Samples held;
    int64_t start; // the position of held.values[0]
    bool ended;
} Cursor;

typedef struct {
    const ReviewInputs *inputs;
    const bool *wanted;
    const ExcerptSettings *settings;
    ExcerptSink *sink;
    void *context;
    pthread_mutex_t lock; // for opening decoders, and for stderr
    atomic_bool stopped;  // the sink has failed, with `failure`
    Error *failure;
    int failed;
} Reading;

// Holds the samples from `first` up to `end` or the recording's end. `first` never goes back.
static bool cursor_hold(Cursor *cursor, int64_t first, int64_t end, Error *err) {
    Samples *held = &cursor->held;
    const size_t dropped = (size_t)(first - cursor->start);
    if (dropped > held->count && !cursor->ended && !decoder_seek(cursor->decoder, first, err))
        return false;
    held->count -= MIN(dropped, held->count);
    if (held->count)
        memmove(held->values, held->values + dropped, held->count * sizeof(float));
    cursor->start = first;
    while (!cursor->ended && first + (int64_t)held->count < end) {
        const float *samples;
        int count =
            decoder_read(cursor->decoder, (int)(end - first - (int64_t)held->count), &samples, err);
        if (count < 0 || !samples_append(held, samples, count, err))
            return false;
        cursor->ended = count == 0;
    }
    return true;
}

static bool read_event(Reading *self, Cursor *cursor, size_t index, int thread, Error *err) {
    const ReviewEvent *event = &self->inputs->list.events[index];
    const ExcerptSettings *settings = self->settings;
    const int rate = decoder_rate(cursor->decoder);
    const double offset = fmin(event->offset, event->onset + settings->max_length);
    const int64_t first = llround(fmax(event->onset - settings->context, 0) * rate);
    const int64_t end = MAX(llround((offset + settings->context) * rate), first + 1);
    if (!cursor_hold(cursor, first, end, err))
        return false;
    const int count = (int)MIN(end - first, (int64_t)cursor->held.count);
    if (!count || (double)(first + count) / rate < event->onset - 0.001)
        return FAIL(err, "it ends before the event at %.3f s", event->onset);

    const Excerpt excerpt = {index, cursor->held.values, count, rate};
    Error failure;
    if (!self->sink(self->context, thread, &excerpt, &failure) &&
        !atomic_exchange(&self->stopped, true))
        *self->failure = failure;
    return true;
}

static Decoder *open_recording(Reading *self, int clip, Error *err) {
    pthread_mutex_lock(&self->lock);
    progress_show("recording %d of %d", clip + 1, self->inputs->list.clips.count);
    Decoder *decoder = decoder_open_path(self->inputs->paths[clip], self->settings->channel, err);
    pthread_mutex_unlock(&self->lock);
    return decoder;
}

static void read_recording(void *context, int clip, int thread) {
    Reading *self = context;
    const EventList *list = &self->inputs->list;
    Cursor cursor = {0};
    Error err;
    bool ok = true;
    for (size_t i = list->first[clip]; ok && i < list->first[clip + 1] && !self->stopped; i++) {
        if (!self->wanted[i] || !self->inputs->paths[clip])
            continue;
        if (!cursor.decoder)
            cursor.decoder = open_recording(self, clip, &err);
        ok = cursor.decoder && read_event(self, &cursor, i, thread, &err);
    }
    decoder_close(cursor.decoder);
    samples_free(&cursor.held);
    if (ok)
        return;
    pthread_mutex_lock(&self->lock);
    progress_clear();
    report("%s: %s", self->inputs->paths[clip], err.text);
    self->failed++;
    pthread_mutex_unlock(&self->lock);
}

bool excerpts_read(const ReviewInputs *inputs, const bool *wanted, const ExcerptSettings *settings,
                   ExcerptSink *sink, void *context, int *failed, Error *err) {
    Reading self = {inputs,        wanted, settings, sink, context, PTHREAD_MUTEX_INITIALIZER,
                    .failure = err};
    Pool *pool = pool_create(settings->threads, err);
    if (!pool)
        return false;
    pool_run(pool, inputs->list.clips.count, read_recording, &self);
    pool_free(pool);
    progress_clear();
    *failed = self.failed;
    return !self.stopped;
}
