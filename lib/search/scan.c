#include "search/scan.h"

#include <math.h>

#include "base/memory.h"
#include "kernel/similarity.h"

enum { CHUNK_VALUES = 1 << 18, MAX_WINDOW_STEPS = 512 };

// Windows of one clip, which start a step apart.
typedef struct {
    int clip, count;
    int64_t first;
} Chunk;

typedef struct {
    StepReader reader;
    float *sum, *scores;
    Matches best;     // cut back to the wanted count whenever it holds twice that
    float floor;      // a lower score can no longer be among the best
    int failed_chunk; // the first that failed, or -1
    Error failure;
} Worker;

typedef struct {
    const Embeddings *embeddings;
    const Whitening *space;
    const Query *query;
    int length;        // steps in a window
    int chunk_windows; // the most in a chunk
    size_t wanted;
    Chunk *chunks;
    size_t chunk_count, chunk_capacity;
    Worker *workers;
} Scanner;

static int compare_matches(const void *left, const void *right) {
    const Match *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->span.first > b->span.first) - (a->span.first < b->span.first);
}

static bool add_match(Matches *matches, Match match, Error *err) {
    if (!RESERVE(matches->items, matches->capacity, matches->count + 1, err))
        return false;
    matches->items[matches->count++] = match;
    return true;
}

static void keep_best(Matches *matches, size_t wanted) {
    if (matches->count)
        qsort(matches->items, matches->count, sizeof *matches->items, compare_matches);
    matches->count = MIN(matches->count, wanted);
}

// Of equal scores, the first is the peak.
static bool is_peak(const float *scores, int count, int at, int length) {
    for (int distance = 1; distance < length; distance++) {
        if (at >= distance && scores[at - distance] >= scores[at])
            return false;
        if (at + distance < count && scores[at + distance] > scores[at])
            return false;
    }
    return true;
}

static bool is_excluded(const Query *query, FrameRange span) {
    for (size_t i = 0; i < query->excluded_count; i++)
        if (span.first < query->excluded[i].end && query->excluded[i].first < span.end)
            return true;
    return false;
}

// A clip that is shorter than a window is one window.
static int64_t count_windows(const Scanner *self, const EmbeddedClip *clip, int *length) {
    int64_t steps = CEIL_DIV(clip->frames, self->space->step_frames);
    *length = (int)MIN(self->length, steps);
    return steps ? steps - *length + 1 : 0;
}

static bool scan_chunk(const Scanner *self, const Chunk *chunk, Worker *worker, Error *err) {
    const EmbeddedClip *clip = &self->embeddings->clips[chunk->clip];
    const int64_t step = self->space->step_frames, clip_end = clip->first + clip->frames;
    int length;
    const int64_t windows = count_windows(self, clip, &length);
    // The windows that overlap the chunk's own are scored too, to tell peaks at its ends.
    const int before = (int)MIN(chunk->first, length - 1);
    const int count = before + (int)MIN(chunk->count + length - 1, windows - chunk->first);
    const int64_t first = clip->first + (chunk->first - before) * step;
    const int frames = (int)MIN((count + length - 1) * step, clip_end - first);
    if (!step_reader_read(&worker->reader, first, frames, err))
        return false;
    KERNELS(similarity_kernels)
        ->window_cosines(worker->reader.steps, count, length, self->space->stride,
                         self->query->vector, worker->sum, worker->scores);

    for (int at = before; at < before + chunk->count; at++) {
        Match match = {{first + at * step, MIN(first + (at + length) * step, clip_end)},
                       worker->scores[at]};
        if (isnan(match.score))
            return fail_not_finite(self->embeddings, first, err);
        if (match.score < worker->floor || !is_peak(worker->scores, count, at, length) ||
            is_excluded(self->query, match.span))
            continue;
        if (!add_match(&worker->best, match, err))
            return false;
        if (worker->best.count == 2 * self->wanted) {
            keep_best(&worker->best, self->wanted);
            worker->floor = worker->best.items[self->wanted - 1].score;
        }
    }
    return true;
}

static void run_chunk(void *context, int index, int thread) {
    const Scanner *self = context;
    Worker *worker = &self->workers[thread];
    if (worker->failed_chunk < 0 &&
        !scan_chunk(self, &self->chunks[index], worker, &worker->failure))
        worker->failed_chunk = index;
}

static bool plan_chunks(Scanner *self, Error *err) {
    for (int clip = 0; clip < self->embeddings->names.count; clip++) {
        int length;
        int64_t windows = count_windows(self, &self->embeddings->clips[clip], &length);
        for (int64_t first = 0; first < windows; first += self->chunk_windows) {
            if (!RESERVE(self->chunks, self->chunk_capacity, self->chunk_count + 1, err))
                return false;
            int count = (int)MIN(self->chunk_windows, windows - first);
            self->chunks[self->chunk_count++] = (Chunk){clip, count, first};
        }
    }
    return true;
}

static bool start_worker(const Scanner *self, Worker *worker, Error *err) {
    *worker = (Worker){.reader = {.whitening = self->space, .frames.embeddings = self->embeddings},
                       .sum = allocate_floats(self->space->stride, err),
                       .scores = allocate_floats(self->chunk_windows + 2 * self->length, err),
                       .floor = -INFINITY,
                       .failed_chunk = -1};
    return worker->sum && worker->scores;
}

static bool merge_workers(const Scanner *self, int threads, Matches *matches, Error *err) {
    const Worker *failed = NULL;
    for (const Worker *worker = self->workers; worker < self->workers + threads; worker++) {
        if (worker->failed_chunk >= 0 && (!failed || worker->failed_chunk < failed->failed_chunk))
            failed = worker;
        for (size_t i = 0; i < worker->best.count; i++)
            if (!add_match(matches, worker->best.items[i], err))
                return false;
        keep_best(matches, self->wanted);
    }
    if (failed)
        *err = failed->failure;
    return !failed;
}

bool scan_embeddings(const Embeddings *embeddings, const Whitening *space, const Query *query,
                     double seconds, int wanted, Pool *pool, Matches *matches, Error *err) {
    const int threads = pool_threads(pool);
    const double steps = round(seconds / frame_period(&embeddings->header) / space->step_frames);
    Scanner self = {.embeddings = embeddings,
                    .space = space,
                    .query = query,
                    .length = (int)fmin(fmax(steps, 1), MAX_WINDOW_STEPS),
                    .wanted = wanted,
                    .workers = allocate(threads, sizeof(Worker), err)};
    self.chunk_windows = MAX(CHUNK_VALUES / space->stride, 16 * self.length);
    bool ok = self.workers && plan_chunks(&self, err);
    for (int thread = 0; ok && thread < threads; thread++)
        ok = start_worker(&self, &self.workers[thread], err);
    if (ok) {
        pool_run(pool, (int)self.chunk_count, run_chunk, &self);
        ok = merge_workers(&self, threads, matches, err);
    }
    for (int thread = 0; self.workers && thread < threads; thread++) {
        Worker *worker = &self.workers[thread];
        step_reader_close(&worker->reader);
        free(worker->sum);
        free(worker->scores);
        free(worker->best.items);
    }
    free(self.workers);
    free(self.chunks);
    return ok;
}
