#include "audio/pipe_input.h"

#include <time.h>

#include "base/interrupt.h"

static const double MIN_SLEEP = 0.005, MAX_SLEEP = 0.1; // seconds

typedef struct {
    Extractor *extractor;
    Decoder *decoder;
    Monitor monitor;
    bool failed; // during a wait
    Error failure;
} PipeInput;

static bool pass_status(void *context, const Status *status, Error *err) {
    PipeInput *self = context;
    Packer packer;
    Record record;
    packer_init(&packer);
    bool ok = status_to_record(status, &packer, &record, err) &&
              extractor_pass(self->extractor, &record, err);
    packer_free(&packer);
    return ok;
}

// A recorder that writes a few milliseconds at a time would wake us for blocks that complete no
// frame. So sleep until the block before the one that does.
static void skip_small_blocks(const PipeInput *self, double block_seconds) {
    const double seconds = extractor_missing_seconds(self->extractor) - block_seconds;
    if (block_seconds > 0 && seconds > MIN_SLEEP && seconds < MAX_SLEEP)
        nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

static void before_wait(void *context) {
    PipeInput *self = context;
    Monitor *monitor = &self->monitor;
    if (self->failed || !decoder_is_prompt(self->decoder))
        return;
    if (decoder_is_endless(self->decoder))
        interrupt_defer();
    const double block_seconds = (double)(monitor->count - monitor->count_at_wait) / monitor->rate;
    self->failed = !monitor_wait(monitor, &self->failure);
    if (self->failed || monitor->clock.is_late) // frames must follow their clock's correction
        return;
    self->failed =
        !extractor_flush(self->extractor, decoder_is_paced(self->decoder), &self->failure);
    if (decoder_is_paced(self->decoder))
        skip_small_blocks(self, block_seconds);
}

static bool hear(void *context, const float *samples, int count, Error *err) {
    PipeInput *self = context;
    if (self->failed) {
        *err = self->failure;
        return false;
    }
    if (decoder_is_prompt(self->decoder))
        return monitor_hear(&self->monitor, samples, count, err);
    self->monitor.count += count;
    self->monitor.steady_from = self->monitor.count;
    return true;
}

bool extract_from_pipe(Extractor *extractor, const Record *start, Decoder *decoder,
                       const char *path, const MonitorSettings *settings, bool reports_end,
                       Error *err) {
    PipeInput self = {.extractor = extractor,
                      .decoder = decoder,
                      .monitor = {*settings, decoder_rate(decoder),
                                  clock_sync_start(start->clip.start_time), pass_status, &self}};
    decoder_on_wait(decoder, before_wait, &self);
    bool ok = extractor_decode_in_pieces(extractor, start, decoder, path, hear, &self, err);
    decoder_on_wait(decoder, NULL, NULL);
    if (ok && !interrupt_pending() && (reports_end || decoder_is_paced(decoder)))
        ok = monitor_end(&self.monitor, err);
    return ok;
}
