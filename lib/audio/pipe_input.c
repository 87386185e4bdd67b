#include "audio/pipe_input.h"

#include <math.h>
#include <time.h>

#include "base/interrupt.h"
#include "base/progress.h"

static const double MARGIN = 0.001, MAX_SLEEP = 0.1; // seconds
enum { MAX_SLEEPS = 16 };                            // in a row

typedef struct {
    Extractor *extractor;
    Decoder *decoder;
    Monitor monitor;
    bool failed; // during a wait
    Error failure;

    // From the last block that woke us itself: its length, and when sample 0 came at its pace.
    double block_seconds, origin;
    int sleeps; // since then
    bool has_slept;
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
// frame. So sleep until the block that does is due. A sleep hides when blocks really come, so now
// and then one is left out.
static void sleep_past_small_blocks(PipeInput *self, int64_t new_samples) {
    if (!new_samples)
        return;
    const Monitor *monitor = &self->monitor;
    const double now = clock_seconds(), position = (double)monitor->count / monitor->rate;
    if (!self->has_slept) {
        self->block_seconds = (double)new_samples / monitor->rate;
        self->origin = now - position;
        self->sleeps = 0;
    }
    const double blocks =
        ceil(extractor_missing_seconds(self->extractor) / self->block_seconds - 1e-6);
    const double due = fmin(self->origin + position, now) + blocks * self->block_seconds + MARGIN;
    self->has_slept =
        blocks > 1 && due > now && due < now + MAX_SLEEP && self->sleeps++ < MAX_SLEEPS;
    if (self->has_slept)
        nanosleep(&(struct timespec){.tv_nsec = (long)((due - now) * 1e9)}, NULL);
}

static void before_wait(void *context) {
    PipeInput *self = context;
    Monitor *monitor = &self->monitor;
    if (self->failed || !decoder_is_prompt(self->decoder))
        return;
    if (decoder_is_endless(self->decoder))
        interrupt_defer();
    const int64_t new_samples = monitor->count - monitor->count_at_wait;
    self->failed = !monitor_wait(monitor, &self->failure);
    if (self->failed || monitor->clock.is_late) // frames must follow their clock's correction
        return;
    self->failed =
        !extractor_flush(self->extractor, decoder_is_paced(self->decoder), &self->failure);
    if (decoder_is_paced(self->decoder))
        sleep_past_small_blocks(self, new_samples);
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
