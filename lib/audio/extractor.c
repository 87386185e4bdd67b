#include "audio/extractor.h"

#include <unistd.h>

#include "audio/framer.h"
#include "audio/logmel.h"
#include "base/memory.h"
#include "base/ordered_queue.h"
#include "base/progress.h"
#include "stream/writer.h"

enum {
    JOB_FRAMES = 256,
    JOB_SAMPLES = 1 << 18,
    LIVE_FRAMES = 4,             // per record: what the network turns into one frame
    LIVE_READS_PER_SECOND = 8,   // at least: polarity and silence are judged read by read
    WHOLE_CLIP_VALUES = 1 << 20, // the output that one job may hold
    MAX_THREADS = 128,           // a job may hold a file open
};

// What is delivered, in this order: `before`, the frames, `after`, the failure.
typedef struct {
    Record *before, *after;
    Samples samples; // to be transformed, unless the job has a decoder of its own
    Decoder *decoder;
    const char *path;
    int frame_count;
    Samples frames;
    enum { JOB_OK, INPUT_NOTED, INPUT_FAILED, JOB_FAILED } outcome;
    Error failure; // or the note
} Job;

typedef struct {
    LogMel *logmel;
    Framer framer;
} Worker;

struct Extractor {
    FrontEnd front_end;
    bool live, shows_progress;
    bool works_here; // jobs are too small to be worth waking a thread
    int first_group; // live frames before the groups of LIVE_FRAMES begin
    int job_frames, record_frames, threads, slots;
    StreamWriter *writer;
    OrderedQueue *queue;
    Job *jobs;
    Worker *workers;
    Framer framer;                 // of the clip that comes in pieces
    Record *start;                 // that clip's, until a job takes it
    int64_t clips, frames, failed; // delivered
};

static void clear_job(Job *job) {
    free(job->before);
    free(job->after);
    decoder_close(job->decoder);
    job->before = job->after = NULL;
    job->decoder = NULL;
    job->frame_count = 0;
    job->samples.count = 0;
    job->outcome = JOB_OK;
}

// `last_read` is the decoder's last word, which came with `failure`. Names the file in that.
static bool was_read_whole(int last_read, const Framer *framer, const char *path, Error *failure) {
    if (last_read == 0 && framer->source_count)
        return true;
    if (last_read == 0)
        error_set(failure, "holds no samples");
    if (framer->source_count)
        return FAIL_IN(failure, "%s: only %.3f s read", path, framer_duration(framer));
    return FAIL_IN(failure, "%s", path);
}

static bool has_quirk(const Decoder *decoder, const char *path, Error *note) {
    const char *quirk = decoder_quirk(decoder);
    if (quirk)
        error_set(note, "%s: warning: %s", path, quirk);
    return quirk;
}

static bool transform(const Extractor *self, Worker *worker, Job *job, const float *samples,
                      int count) {
    size_t bands = (size_t)self->front_end.bands, done = (size_t)job->frame_count;
    if (!worker->logmel && !(worker->logmel = logmel_create(&self->front_end, &job->failure)))
        return false;
    if (!RESERVE(job->frames.values, job->frames.capacity, (done + count) * bands, &job->failure))
        return false;
    logmel_compute(worker->logmel, samples, count, job->frames.values + done * bands);
    job->frame_count += count;
    return true;
}

static bool transform_ready(const Extractor *self, Worker *worker, Job *job) {
    int count = framer_ready(&worker->framer);
    return !count || transform(self, worker, job, framer_take(&worker->framer, count), count);
}

static bool work_whole_clip(const Extractor *self, Worker *worker, Job *job) {
    Framer *framer = &worker->framer;
    Error *err = &job->failure;
    const float *samples;
    int count;
    if (!framer_start(framer, &self->front_end, decoder_rate(job->decoder), err))
        return false;
    while ((count = decoder_read(job->decoder, JOB_SAMPLES, &samples, err)) > 0)
        if (!framer_feed(framer, samples, (size_t)count, err) ||
            !transform_ready(self, worker, job))
            return false;
    bool whole = was_read_whole(count, framer, job->path, err);
    job->outcome = !whole                                    ? INPUT_FAILED
                   : has_quirk(job->decoder, job->path, err) ? INPUT_NOTED
                                                             : JOB_OK;
    if (!framer->source_count) {
        free(job->before);
        job->before = NULL;
        return true;
    }
    Record end = {.type = RECORD_CLIP_END, .duration = framer_duration(framer), .whole = whole};
    return framer_finish(framer, err) && transform_ready(self, worker, job) &&
           (job->after = record_clone(&end, 0, err));
}

static void work(void *context, int slot, int thread) {
    const Extractor *self = context;
    Job *job = &self->jobs[slot];
    Worker *worker = &self->workers[thread];
    int count =
        ((int)job->samples.count - frontend_window_length(&self->front_end)) / self->front_end.hop +
        1;
    if (job->decoder
            ? !work_whole_clip(self, worker, job)
            : job->samples.count && !transform(self, worker, job, job->samples.values, count))
        job->outcome = JOB_FAILED;
}

static bool deliver(void *context, int slot, Error *err) {
    Extractor *self = context;
    const Job *job = &self->jobs[slot];
    if (job->outcome == JOB_FAILED)
        return FAIL(err, "%s", job->failure.text);
    if (job->before && !stream_write(self->writer, job->before, err))
        return false;
    for (int done = 0; done < job->frame_count; done += self->record_frames)
        if (!stream_write_frames(self->writer, job->frames.values + done * self->front_end.bands,
                                 MIN(job->frame_count - done, self->record_frames), err))
            return false;
    if (job->after && !stream_write(self->writer, job->after, err))
        return false;
    if (job->outcome != JOB_OK) {
        progress_clear();
        report("%s", job->failure.text);
        self->failed += job->outcome == INPUT_FAILED;
    }
    self->clips += job->after != NULL;
    self->frames += job->frame_count;
    if (self->shows_progress)
        progress_show("wav2mel: %lld clips, %.0f minutes", (long long)self->clips,
                      (double)self->frames * self->front_end.hop / self->front_end.rate / 60);
    return true;
}

Extractor *extractor_create(int fd, const Header *header, int threads, Error *err) {
    Extractor *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    self->front_end = header->front_end;
    self->live = header->live;
    // In a pipeline, the last stage has the status line.
    self->shows_progress = !self->live && lseek(fd, 0, SEEK_CUR) >= 0;
    self->job_frames = MIN(JOB_FRAMES, ROUND_UP(JOB_SAMPLES / header->hop, LIVE_FRAMES));
    self->record_frames = self->live ? LIVE_FRAMES : self->job_frames;
    self->threads = MIN(threads, MAX_THREADS);
    self->slots = threads > 1 ? 2 * self->threads + 2 : 1;
    if ((self->jobs = allocate((size_t)self->slots, sizeof *self->jobs, err)) &&
        (self->workers = allocate((size_t)self->threads, sizeof *self->workers, err)) &&
        (self->writer = stream_create(fd, header, err)) &&
        (self->queue = ordered_queue_create(self->threads, self->slots, work, deliver, self, err)))
        return self;
    extractor_free(self);
    return NULL;
}

void extractor_free(Extractor *self) {
    if (!self)
        return;
    ordered_queue_free(self->queue);
    for (int i = 0; self->jobs && i < self->slots; i++) {
        clear_job(&self->jobs[i]);
        samples_free(&self->jobs[i].samples);
        samples_free(&self->jobs[i].frames);
    }
    for (int i = 0; self->workers && i < self->threads; i++) {
        logmel_free(self->workers[i].logmel);
        framer_free(&self->workers[i].framer);
    }
    stream_writer_free(self->writer);
    framer_free(&self->framer);
    free(self->start);
    free(self->jobs);
    free(self->workers);
    free(self);
}

static Job *claim(Extractor *self, Error *err) {
    int slot = ordered_queue_claim(self->queue, err);
    if (slot < 0)
        return NULL;
    Job *job = &self->jobs[slot];
    clear_job(job);
    job->before = self->start;
    self->start = NULL;
    return job;
}

static bool submit(Extractor *self) {
    if (self->works_here)
        ordered_queue_submit_here(self->queue);
    else
        ordered_queue_submit(self->queue);
    return true;
}

static bool submit_frames(Extractor *self, int count, const Record *after, Error *err) {
    Job *job = claim(self, err);
    size_t span =
        (size_t)(count - 1) * self->front_end.hop + frontend_window_length(&self->front_end);
    return job && (!after || (job->after = record_clone(after, 0, err))) &&
           (!count ||
            samples_append(&job->samples, framer_take(&self->framer, count), span, err)) &&
           submit(self);
}

static bool submit_full_jobs(Extractor *self, Error *err) {
    while (framer_ready(&self->framer) >= self->job_frames)
        if (!submit_frames(self, self->job_frames, NULL, err))
            return false;
    return true;
}

bool extractor_begin(Extractor *self, const Record *start, int rate, Error *err) {
    return framer_start(&self->framer, &self->front_end, rate, err) &&
           (self->start = record_clone(start, 0, err));
}

bool extractor_feed(Extractor *self, const float *samples, int count, Error *err) {
    return framer_feed(&self->framer, samples, (size_t)count, err) && submit_full_jobs(self, err);
}

// How many of a clip's first `frames` lie beyond the last whole group.
static int past_group(const Extractor *self, int64_t frames) {
    return (int)((frames + LIVE_FRAMES - self->first_group) % LIVE_FRAMES);
}

void extractor_align_groups(Extractor *self, int frames) {
    self->first_group = frames % LIVE_FRAMES;
}

bool extractor_flush(Extractor *self, bool is_paced, Error *err) {
    int ready = framer_ready(&self->framer);
    ready = MAX(ready - past_group(self, self->framer.taken + ready), 0);
    self->works_here = is_paced;
    bool ok = !ready || submit_frames(self, ready, NULL, err);
    self->works_here = false;
    return ok;
}

double extractor_missing_seconds(const Extractor *self) {
    if (self->framer.resampler.soxr) // it gives its samples in bursts
        return 0;
    int group = LIVE_FRAMES - past_group(self, self->framer.taken);
    return (double)framer_missing(&self->framer, group) / self->front_end.rate;
}

bool extractor_end(Extractor *self, const Record *end, Error *err) {
    Record last = *end;
    if (last.duration < 0)
        last.duration = framer_duration(&self->framer);
    return framer_finish(&self->framer, err) && submit_full_jobs(self, err) &&
           submit_frames(self, framer_ready(&self->framer), &last, err);
}

static bool feed(void *context, const float *samples, int count, Error *err) {
    return extractor_feed(context, samples, count, err);
}

bool extractor_decode_in_pieces(Extractor *self, const Record *start, Decoder *decoder,
                                const char *path, SampleSink *tap, void *context, Error *err) {
    int rate = decoder_rate(decoder), count;
    int wanted = self->live ? rate / LIVE_READS_PER_SECOND : JOB_SAMPLES;
    const float *samples;
    Error failure;
    if (!extractor_begin(self, start, rate, err))
        return false;
    // Decoding and resampling are both serial, so each gets a thread.
    Relay *relay = NULL;
    if (self->framer.resampler.soxr && self->threads > 1 && !self->live && !tap) {
        relay = relay_create(feed, self, err);
        if (!relay)
            return false;
    }
    bool ok = true;
    while (ok && (count = decoder_read(decoder, wanted, &samples, &failure)) > 0) {
        if (tap && !tap(context, samples, count, err))
            return false;
        ok = relay ? relay_pass(relay, samples, count, err) : feed(self, samples, count, err);
    }
    ok = ok && (!relay || relay_drain(relay, err));
    relay_free(relay);
    if (!ok)
        return false;
    Record end = {.type = RECORD_CLIP_END,
                  .duration = -1,
                  .whole = was_read_whole(count, &self->framer, path, &failure)};
    if (!self->framer.source_count) {
        free(self->start);
        self->start = NULL;
    } else if (!extractor_end(self, &end, err)) {
        return false;
    }
    if (!end.whole)
        return extractor_report(self, &failure, err);
    return !has_quirk(decoder, path, &failure) || extractor_note(self, &failure, err);
}

bool extractor_decode(Extractor *self, const Record *start, Decoder *decoder, const char *path,
                      bool one_of_many, Error *err) {
    const FrontEnd *front_end = &self->front_end;
    double seconds = (double)decoder_bound(decoder) / decoder_rate(decoder);
    double values = seconds * front_end->rate / front_end->hop * front_end->bands;
    bool whole = one_of_many && self->threads > 1 && values <= WHOLE_CLIP_VALUES;
    Job *job = whole ? claim(self, err) : NULL;
    if (job) {
        job->decoder = decoder;
        job->path = path;
        return (job->before = record_clone(start, 0, err)) && submit(self);
    }
    bool ok = !whole && extractor_decode_in_pieces(self, start, decoder, path, NULL, NULL, err);
    decoder_close(decoder);
    return ok;
}

bool extractor_pass(Extractor *self, const Record *record, Error *err) {
    return submit_frames(self, 0, record, err);
}

static bool submit_message(Extractor *self, const Error *message, bool is_failure, Error *err) {
    Job *job = claim(self, err);
    if (!job)
        return false;
    job->outcome = is_failure ? INPUT_FAILED : INPUT_NOTED;
    job->failure = *message;
    return submit(self);
}

bool extractor_report(Extractor *self, const Error *failure, Error *err) {
    return submit_message(self, failure, true, err);
}

bool extractor_note(Extractor *self, const Error *note, Error *err) {
    return submit_message(self, note, false, err);
}

bool extractor_finish(Extractor *self, Record *end, Error *err) {
    if (!ordered_queue_drain(self->queue, err))
        return false;
    progress_clear();
    end->failed += self->failed;
    return stream_write(self->writer, end, err);
}
