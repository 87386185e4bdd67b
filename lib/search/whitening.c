#include "search/whitening.h"

#include <math.h>

#include "base/memory.h"
#include "kernel/signal.h"
#include "kernel/similarity.h"
#include "stream/unpack.h"

enum {
    MAX_MATRIX_WIDTH = 128, // beyond it, a full matrix costs more than reading the frames
    MAX_STEP_FRAMES = 64,
    SAMPLE_STEPS = 4096,
    PRIOR_STEPS = 32,       // zeros that join the mean, or a lone clip would be centred away
    BLOCK_VALUES = 1 << 15, // read at once, so that they stay in the cache
};
static const double STEP_SECONDS = 0.25;
// The share of the mean variance that is added to each, so that rare directions are not blown up.
static const double SHRINKAGE = 0.3;

bool fail_not_finite(const Embeddings *embeddings, int64_t frame, Error *err) {
    return FAIL(err, "clip \"%s\" holds NaN, infinity or values too large to compare",
                embeddings->names.items[embeddings_clip_at(embeddings, frame)]);
}

bool step_reader_read(StepReader *reader, int64_t first, int count, Error *err) {
    const SimilarityKernels *kernels = KERNELS(similarity_kernels);
    const Whitening *space = reader->whitening;
    const int step = space->step_frames, steps = CEIL_DIV(count, step);
    const int block_frames = step * MAX(1, BLOCK_VALUES / (step * space->width));
    const size_t room = (size_t)ROUND_UP(steps, SIMILARITY_ROWS) * space->stride;
    if (!reader->block)
        reader->block = allocate_floats((size_t)block_frames * space->width, err);
    if (!reader->block || !RESERVE(reader->steps, reader->step_capacity, room, err))
        return false;

    float *out = reader->steps;
    for (int done = 0; done < count; done += block_frames) {
        int frames = MIN(block_frames, count - done);
        if (!frame_reader_read(&reader->frames, first + done, frames, reader->block, err))
            return false;
        for (int at = 0; at < frames; at += step, out += space->stride)
            kernels->pool(reader->block + (size_t)at * space->width, MIN(step, frames - at),
                          space->width, space->centre, space->scale, out);
    }
    if (space->matrix) {
        for (size_t i = (size_t)steps * space->stride; i < room; i++)
            reader->steps[i] = 0;
        kernels->whiten(reader->steps, steps, space->stride, space->matrix);
    }
    return true;
}

void step_reader_close(StepReader *reader) {
    frame_reader_close(&reader->frames);
    free(reader->block);
    free(reader->steps);
}

typedef struct {
    int count;
    double *sums, *squares; // [width]
    float *products;        // [width][width], the lower triangle; only for a matrix
} Moments;

static void add_step(Moments *moments, const float *step, int width) {
    const SignalKernels *kernels = KERNELS(signal_kernels);
    moments->count++;
    for (int i = 0; i < width; i++) {
        moments->sums[i] += step[i];
        moments->squares[i] += (double)step[i] * step[i];
    }
    for (int i = 0; moments->products && i < width; i++)
        kernels->add_scaled(moments->products + i * width, step, step[i], i);
}

// `space` is still the identity.
static bool sample_moments(const Whitening *space, const Embeddings *embeddings, Moments *moments,
                           Error *err) {
    StepReader reader = {.whitening = space, .frames.embeddings = embeddings};
    const int64_t count = MIN(SAMPLE_STEPS, CEIL_DIV(embeddings->frames, space->step_frames));
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        int64_t first = embeddings->frames * i / count;
        const EmbeddedClip *clip = &embeddings->clips[embeddings_clip_at(embeddings, first)];
        int frames = (int)MIN(space->step_frames, clip->first + clip->frames - first);
        ok = step_reader_read(&reader, first, frames, err);
        if (ok && !floats_finite(reader.steps, space->width))
            ok = fail_not_finite(embeddings, first, err);
        if (ok)
            add_step(moments, reader.steps, space->width);
    }
    step_reader_close(&reader);
    return ok;
}

// Sets the matrix to the inverse of the transposed Cholesky factor of the scaled steps' covariance,
// whose diagonal is 1.
static bool invert_covariance(Whitening *space, const Moments *moments, Error *err) {
    const int width = space->width, stride = space->stride;
    const double count = moments->count + PRIOR_STEPS;
    space->matrix = allocate((size_t)stride * stride, sizeof(float), err);
    double *factor = allocate((size_t)width * width, sizeof *factor, err);
    for (int i = 0; space->matrix && factor && i < width; i++) {
        double *row = factor + i * width, rest = 1;
        for (int j = 0; j < i; j++) {
            row[j] = moments->products[i * width + j] / count;
            row[j] -= (double)space->centre[i] * space->centre[j];
            row[j] *= (double)space->scale[i] * space->scale[j];
            for (int k = 0; k < j; k++)
                row[j] -= row[k] * factor[j * width + k];
            row[j] /= factor[j * width + j];
            rest -= row[j] * row[j];
        }
        row[i] = sqrt(fmax(rest, 1e-6));
        for (int j = 0; j <= i; j++) {
            double value = i == j;
            for (int k = j; k < i; k++)
                value -= row[k] * space->matrix[j * stride + k];
            space->matrix[j * stride + i] = (float)(value / row[i]);
        }
    }
    free(factor);
    return space->matrix && factor;
}

static void set_centre_and_scale(Whitening *space, Moments *moments) {
    const double count = moments->count + PRIOR_STEPS;
    double *variances = moments->squares, total = 0;
    for (int i = 0; i < space->width; i++) {
        double mean = moments->sums[i] / count;
        space->centre[i] = (float)mean;
        variances[i] = variances[i] / count - mean * mean;
        total += variances[i];
    }
    for (int i = 0; total > 0 && i < space->width; i++)
        space->scale[i] = (float)(1 / sqrt(variances[i] + SHRINKAGE * total / space->width));
}

bool whitening_estimate(Whitening *space, const Embeddings *embeddings, Error *err) {
    const int width = embeddings->header.width, stride = ROUND_UP(width, SIMILARITY_PAD);
    const double step_frames = round(STEP_SECONDS / frame_period(&embeddings->header));
    const bool has_matrix = width <= MAX_MATRIX_WIDTH;
    *space = (Whitening){.width = width,
                         .stride = stride,
                         .step_frames = (int)fmin(fmax(step_frames, 1), MAX_STEP_FRAMES),
                         .centre = allocate(stride, sizeof(float), err),
                         .scale = allocate(stride, sizeof(float), err)};
    Moments moments = {.sums = allocate(width, sizeof(double), err),
                       .squares = allocate(width, sizeof(double), err),
                       .products =
                           has_matrix ? allocate((size_t)width * width, sizeof(float), err) : NULL};
    bool ok = false;
    if (!space->centre || !space->scale || !moments.sums || !moments.squares ||
        (has_matrix && !moments.products))
        goto done;
    for (int i = 0; i < width; i++)
        space->scale[i] = 1;
    if (!sample_moments(space, embeddings, &moments, err))
        goto done;
    set_centre_and_scale(space, &moments);
    ok = !has_matrix || invert_covariance(space, &moments, err);
done:
    free(moments.sums);
    free(moments.squares);
    free(moments.products);
    return ok;
}

void whitening_free(Whitening *space) {
    free(space->centre);
    free(space->scale);
    free(space->matrix);
}
