#include "audio/relay.h"

#include "audio/samples.h"
#include "base/memory.h"
#include "base/ordered_queue.h"

enum {
    SLOTS = 8,
    PIECE_SAMPLES = 1 << 15, // at least, to be worth waking a thread
    THREADS = 2,             // the fewest with which a queue leaves the caller free
};

struct Relay {
    SampleSink *sink;
    void *context;
    OrderedQueue *queue;
    Samples pieces[SLOTS];
    int filling; // the slot that is claimed and not yet submitted, or -1
};

static void wait_for_turn(void *context, int slot, int thread) {
    (void)context, (void)slot, (void)thread;
}

static bool deliver(void *context, int slot, Error *err) {
    Relay *self = context;
    Samples *piece = &self->pieces[slot];
    int count = (int)piece->count;
    piece->count = 0;
    return self->sink(self->context, piece->values, count, err);
}

Relay *relay_create(SampleSink *sink, void *context, Error *err) {
    Relay *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (Relay){.sink = sink, .context = context, .filling = -1};
    self->queue = ordered_queue_create(THREADS, SLOTS, wait_for_turn, deliver, self, err);
    if (self->queue)
        return self;
    free(self);
    return NULL;
}

static void submit(Relay *self) {
    ordered_queue_submit(self->queue);
    self->filling = -1;
}

bool relay_pass(Relay *self, const float *samples, int count, Error *err) {
    if (self->filling < 0)
        self->filling = ordered_queue_claim(self->queue, err);
    if (self->filling < 0)
        return false;
    Samples *piece = &self->pieces[self->filling];
    if (!samples_append(piece, samples, (size_t)count, err))
        return false;
    if (piece->count >= PIECE_SAMPLES)
        submit(self);
    return true;
}

bool relay_drain(Relay *self, Error *err) {
    if (self->filling >= 0)
        submit(self);
    return ordered_queue_drain(self->queue, err);
}

void relay_free(Relay *self) {
    if (!self)
        return;
    ordered_queue_free(self->queue);
    for (int i = 0; i < SLOTS; i++)
        samples_free(&self->pieces[i]);
    free(self);
}
