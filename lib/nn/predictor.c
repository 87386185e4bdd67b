#include "nn/predictor.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/ordered_queue.h"
#include "kernel/channels.h"
#include "nn/streamer.h"
#include "nn/windows.h"

enum { RUN_SECONDS = 10, MAX_RUN_PATCHES = 32 }; // what a tagger takes at once, and tags
// Output frames in a causal model's chunk: offline, what the L2 cache holds; live, a small backlog.
enum { CHUNK_ROWS = 32, LIVE_CHUNK_ROWS = 4 };

// A window, with the records that go out around it.
typedef struct {
    Record *before, *after; // either may be NULL
    Window window;          // of no frames, for records alone
    float *logmel, *scores, *tags;
    bool scored;
} Job;

struct Predictor {
    const Ensemble *ensemble;
    Header header;
    RecordSink *sink;
    void *context;
    Pool *pool;
    OrderedQueue *queue;
    Scorer **scorers;   // per thread
    Streamer *streamer; // in their place, for causal models
    Job *jobs;
    int threads, job_count, bands;
    bool submits_at_once; // frames do not wait for their chunk to fill
    int64_t windows_begun;
    float *held; // scores that wait to be blended with the next window's

    // The clip being read. Its frames from `buffer_start` up to `received` are in `buffer`.
    Record *clip_start; // until a job takes it
    Windows windows;
    float *buffer;
    int64_t buffer_start, received;
};

static void score_with(Scorer *scorer, Job *job) {
    scorer_run(scorer, job->logmel, &job->window, job->scores, job->tags);
    job->scored = true;
}

static bool is_chunk(const Predictor *self, const Window *window) {
    return self->streamer && (window->frames || window->ends_chunks);
}

// Only a job that is still to be scored may look at the scorers: until then they are being made.
static void score_job(void *context, int slot, int thread) {
    Predictor *self = context;
    Job *job = &self->jobs[slot];
    if (is_chunk(self, &job->window))
        streamer_score(self->streamer, slot, thread, job->logmel);
    else if (job->window.frames && !job->scored)
        score_with(self->scorers[thread], job);
}

bool deliver_scores(const Ensemble *ensemble, const float *tags, const float *scores, int rows,
                    RecordSink *sink, void *context, Error *err) {
    if (!isfinite(KERNELS(channel_kernels)->range(scores, (size_t)rows * ensemble->width).sum))
        return FAIL(err, "the network overflowed: the features or the model's weights are absurd");
    if (!ensemble->options.embedding &&
        !sink(context, &(Record){.type = RECORD_TAGS, .values = tags}, err))
        return false;
    return sink(context, &(Record){.type = RECORD_FRAMES, .values = scores, .frame_count = rows},
                err);
}

static bool deliver_window(Predictor *self, const Job *job, Error *err) {
    const Window *window = &job->window;
    const size_t width = self->ensemble->width, count = window->end - window->first;
    float *scores = job->scores + window->first * width;
    for (int frame = 0; frame < window->fade; frame++) {
        float weight = ((float)frame + 0.5f) / (float)window->fade;
        for (size_t i = frame * width; i < (frame + 1) * width; i++)
            scores[i] = self->held[i] + weight * (scores[i] - self->held[i]);
    }
    memcpy(self->held, scores + count * width, window->held * width * sizeof(float));
    return deliver_scores(self->ensemble, job->tags, scores, (int)count, self->sink, self->context,
                          err);
}

static bool deliver_job(void *context, int slot, Error *err) {
    Predictor *self = context;
    const Job *job = &self->jobs[slot];
    if (job->before && !self->sink(self->context, job->before, err))
        return false;
    if (is_chunk(self, &job->window) &&
        !streamer_deliver(self->streamer, slot, self->sink, self->context, err))
        return false;
    if (job->window.end > job->window.first && !deliver_window(self, job, err))
        return false;
    return !job->after || self->sink(self->context, job->after, err);
}

// The first window may be the only one, so all threads share it. From the second on, each thread
// takes whole windows, which costs less.
static bool prepare_scoring(Predictor *self, Job *job, Error *err) {
    const int threads = self->threads;
    const int patches = self->windows.patches ? self->windows.step : 1;
    if (self->windows_begun++ == 0 && threads > 1 && !self->windows.patches) {
        Scorer *together = scorer_create(self->ensemble, patches, self->pool, err);
        if (!together)
            return false;
        score_with(together, job);
        scorer_free(together);
        return true;
    }
    for (int thread = 0; thread < threads; thread++)
        if (!self->scorers[thread] &&
            !(self->scorers[thread] = scorer_create(self->ensemble, patches, NULL, err)))
            return false;
    return true;
}

static bool submit(Predictor *self, Window window, const Record *after, Error *err) {
    int slot = ordered_queue_claim(self->queue, err);
    if (slot < 0)
        return false;
    Job *job = &self->jobs[slot];
    free(job->before);
    free(job->after);
    job->before = self->clip_start;
    self->clip_start = NULL;
    job->after = after ? record_clone(after, self->bands, err) : NULL;
    if (after && !job->after)
        return false;
    job->window = window;
    job->scored = false;
    if (window.frames) {
        // No later window starts before this one, so what precedes it can go.
        const float *from = self->buffer + (window.start - self->buffer_start) * self->bands;
        size_t frame_bytes = self->bands * sizeof(float);
        memcpy(job->logmel, from, window.frames * frame_bytes);
        memmove(self->buffer, from, (self->received - window.start) * frame_bytes);
        self->buffer_start = window.start;
        if (!self->streamer && !prepare_scoring(self, job, err))
            return false;
    }
    if (is_chunk(self, &window) &&
        !streamer_plan(self->streamer, slot, window.frames, window.ends_chunks, err))
        return false;
    // Where nothing is left to compute, waking a worker costs more than the job.
    if (job->scored || (!window.frames && !is_chunk(self, &window)))
        ordered_queue_submit_here(self->queue);
    else
        ordered_queue_submit(self->queue);
    return true;
}

static bool take_frames(Predictor *self, const float *values, int64_t frames, Error *err) {
    while (frames > 0) {
        int64_t missing = windows_due(&self->windows) - self->received,
                count = MIN(frames, missing);
        memcpy(self->buffer + (self->received - self->buffer_start) * self->bands, values,
               count * self->bands * sizeof(float));
        self->received += count;
        values += count * self->bands;
        frames -= count;
        if (count == missing && !submit(self, windows_next(&self->windows), NULL, err))
            return false;
    }
    if (self->submits_at_once && self->received > self->windows.given)
        return submit(self, windows_chunk(&self->windows, self->received), NULL, err);
    return true;
}

bool predictor_take(Predictor *self, const Record *record, Error *err) {
    switch (record->type) {
    case RECORD_CLIP_START:
        self->buffer_start = self->received = 0;
        return (self->clip_start = record_clone(record, self->bands, err));
    case RECORD_FRAMES:
        return take_frames(self, record->values, record->frame_count, err);
    case RECORD_CLIP_END:
        return submit(self,
                      self->received ? windows_last(&self->windows, self->received) : (Window){0},
                      record, err);
    case RECORD_TAGS: // the models' own replace them
        return true;
    case RECORD_OTHER:
        return submit(self, (Window){0}, record, err);
    case RECORD_END:
        return submit(self, (Window){0}, record, err) && ordered_queue_drain(self->queue, err);
    }
    return true;
}

bool predictor_check_input(const Ensemble *ensemble, const Header *input, Error *err) {
    const FrontEnd *wanted = &ensemble->models[0]->front_end;
    if (!input->has_front_end)
        return FAIL(err, "the stream does not say which front end made it; see txt2frames -m");
    if (!frontend_match(&input->front_end, wanted, err))
        return FAIL(err, "%s; run wav2mel with -m MODEL", err->text);
    if (input->width != wanted->bands ||
        (int64_t)input->hop * wanted->rate != (int64_t)wanted->hop * input->rate)
        return FAIL(err, "the frames' width or period is not that of the stream's front end");
    return true;
}

static bool describe_output(Predictor *self, const Header *input, bool live, Error *err) {
    const Ensemble *ensemble = self->ensemble;
    const Model *model = ensemble->models[0];
    Header *header = &self->header;
    *header = *input;
    header->kind = ensemble->options.embedding ? KIND_EMBEDDING : KIND_POSTERIOR;
    header->width = ensemble->width;
    header->hop *= ensemble->stride;
    header->lead = model_lead(model) * input->hop;
    header->live |= live;
    header->decisions = NULL;
    if (header->kind == KIND_EMBEDDING)
        return true;
    header->classes = model->classes;
    header->profiles = model->profiles;
    if (!(header->decisions = allocate(model->classes.count, sizeof(Decision), err)))
        return false;
    const Profile *raw = profiles_find(&model->profiles, RAW_PROFILE);
    for (int c = 0; c < model->classes.count; c++)
        header->decisions[c] = (raw ? raw->classes[c] : class_settings_default()).decision;
    return true;
}

const Header *predictor_header(const Predictor *self) {
    return &self->header;
}

static Windows choose_windows(const Model *model, double period, const double *look_ahead) {
    if (model->causal)
        return windows_of_chunks((look_ahead ? LIVE_CHUNK_ROWS : CHUNK_ROWS) * model->stride,
                                 model->stride);
    if (model->patch_step) {
        int count = look_ahead ? 1 : (int)fmin(ceil(RUN_SECONDS / period), MAX_RUN_PATCHES);
        return windows_of_patches(model->window, model->stride, count, model->fill_window);
    }
    return look_ahead ? windows_live(model->window, model->stride, (int)(*look_ahead / period))
                      : windows_offline(model->window, model->stride);
}

static bool allocate_buffers(Predictor *self, Error *err) {
    const size_t window = windows_span(&self->windows), stride = self->ensemble->stride;
    const size_t width = self->ensemble->width, threads = self->threads;
    const size_t job_count = threads == 1 ? 1 : 2 * threads;
    bool ok = (self->buffer = allocate_floats((2 * window + stride) * self->bands, err)) &&
              (self->held = allocate_floats(self->windows.overlap * width, err)) &&
              (self->scorers = allocate(threads, sizeof(Scorer *), err)) &&
              (self->jobs = allocate(job_count, sizeof(Job), err));
    while (ok && (size_t)self->job_count < job_count) {
        Job *job = &self->jobs[self->job_count++];
        ok = (job->logmel = allocate_floats(window * self->bands, err)) &&
             (job->scores = allocate_floats(windows_rows(&self->windows) * width, err)) &&
             (job->tags = allocate_floats(width, err));
    }
    return ok;
}

Predictor *predictor_create(const Ensemble *ensemble, const Header *input, const double *look_ahead,
                            Pool *pool, RecordSink *sink, void *context, Error *err) {
    if ((int64_t)input->hop * ensemble->stride > MAX_HOP) {
        error_set(err, "the model's frames are more than %d samples apart", MAX_HOP);
        return NULL;
    }
    Predictor *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (Predictor){ensemble, .sink = sink, .context = context, .pool = pool};
    self->bands = input->width;
    self->windows =
        choose_windows(ensemble->models[0], frame_period(input) * ensemble->stride, look_ahead);
    // Live chunks come one at a time, and waking another thread would cost as much as scoring one.
    self->submits_at_once = self->windows.chunks && look_ahead;
    self->threads = self->submits_at_once ? 1 : pool_threads(pool);
    bool ok = describe_output(self, input, look_ahead != NULL, err) && allocate_buffers(self, err);
    if (ok && self->windows.chunks)
        ok = (self->streamer = streamer_create(ensemble, self->windows.length, look_ahead != NULL,
                                               self->threads, self->job_count, err));
    if (ok)
        self->queue =
            ordered_queue_create(self->threads, self->job_count, score_job, deliver_job, self, err);
    if (self->queue)
        return self;
    predictor_free(self);
    return NULL;
}

void predictor_free(Predictor *self) {
    if (!self)
        return;
    ordered_queue_free(self->queue);
    for (int slot = 0; slot < self->job_count; slot++) {
        Job *job = &self->jobs[slot];
        free(job->before);
        free(job->after);
        free(job->logmel);
        free(job->scores);
        free(job->tags);
    }
    for (int thread = 0; self->scorers && thread < self->threads; thread++)
        scorer_free(self->scorers[thread]);
    streamer_free(self->streamer);
    free(self->header.decisions);
    free(self->scorers);
    free(self->jobs);
    free(self->held);
    free(self->buffer);
    free(self->clip_start);
    free(self);
}
