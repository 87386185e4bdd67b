#include "search/query.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "kernel/signal.h"
#include "labels/match.h"
#include "stream/codec.h"

enum { PIECE_STEPS = 256 };

typedef struct {
    double onset, offset;
} Moment;

static bool names_something(const char *text, const Embeddings *searched) {
    return names_find(&searched->names, text) >= 0 || strcmp(text, "-") == 0 ||
           access(text, F_OK) == 0;
}

// Cuts "@ONSET-OFFSET" off `text`, unless the '@' is part of a name.
static bool split_moment(char *text, const Embeddings *searched, Moment *moment, Error *err) {
    *moment = (Moment){0, INFINITY};
    char *at = strrchr(text, '@');
    if (!at || names_something(text, searched))
        return true;
    char *dash = strchr(at, '-');
    if (!dash)
        return FAIL(err, "a moment is written as CLIP@ONSET-OFFSET, such as a.wav@12.5-14");
    *at = *dash = '\0';
    if (!parse_real(at + 1, 0, MAX_LABEL_SECONDS, &moment->onset, err))
        return false;
    if (!parse_real(dash + 1, 0, MAX_LABEL_SECONDS, &moment->offset, err))
        return false;
    return moment->offset > moment->onset || FAIL(err, "the offset must come after the onset");
}

static bool find_span(const Embeddings *embeddings, int index, Moment moment, FrameRange *span,
                      Error *err) {
    const EmbeddedClip *clip = &embeddings->clips[index];
    const char *name = embeddings->names.items[index];
    if (!clip->frames)
        return FAIL(err, "clip \"%s\" has no frames", name);
    if (moment.onset > 0 && moment.onset >= clip->duration)
        return FAIL(err, "clip \"%s\" lasts only %.3f s", name, clip->duration);
    const double period = frame_period(&embeddings->header), frames = (double)clip->frames;
    const double lead = frame_time(&embeddings->header, 1) - period;
    double first = fmin(fmax(round((moment.onset - lead) / period), 0), frames - 1);
    double end = fmin(fmax(round((moment.offset - lead) / period), first + 1), frames);
    *span = (FrameRange){clip->first + (int64_t)first, clip->first + (int64_t)end};
    return true;
}

// Adds the span's direction, so that long and short examples count the same.
static bool add_span(Query *query, const Embeddings *embeddings, FrameRange span,
                     const Whitening *space, Error *err) {
    const SignalKernels *kernels = KERNELS(signal_kernels);
    const int piece = PIECE_STEPS * space->step_frames;
    StepReader reader = {.whitening = space, .frames.embeddings = embeddings};
    float *sum = allocate(space->stride, sizeof *sum, err);
    bool ok = false;
    if (!sum)
        goto done;
    for (int64_t first = span.first; first < span.end; first += piece) {
        int frames = (int)MIN(piece, span.end - first);
        if (!step_reader_read(&reader, first, frames, err))
            goto done;
        for (int step = 0; step < CEIL_DIV(frames, space->step_frames); step++)
            kernels->add_scaled(sum, reader.steps + (size_t)step * space->stride, 1, space->stride);
    }
    float norm = sqrtf(kernels->energy(sum, space->stride));
    ok = isfinite(norm) || fail_not_finite(embeddings, span.first, err);
    if (ok && norm > 0)
        kernels->add_scaled(query->vector, sum, 1 / norm, space->stride);
    query->examples++;
    query->seconds += frame_period(&embeddings->header) * (double)(span.end - span.first);
done:
    step_reader_close(&reader);
    free(sum);
    return ok;
}

static bool add_stream(Query *query, char *path, Moment moment, const Embeddings *searched,
                       const Whitening *space, Error *err) {
    Embeddings examples;
    bool ok = false;
    if (!embeddings_open(&examples, &path, 1, err))
        goto done;
    if (examples.failed)
        error_set(err, "an earlier stage could not read all of the examples");
    else if (!header_match(&examples.header, &searched->header, err))
        error_prefix(err, "not from the model that embedded the recordings");
    else if (!examples.names.count)
        error_set(err, "holds no clip");
    else if (isfinite(moment.offset) && examples.names.count > 1)
        error_set(err, "holds %d clips, but a moment needs one", examples.names.count);
    else
        ok = true;
    for (int clip = 0; ok && clip < examples.names.count; clip++) {
        FrameRange span;
        ok = find_span(&examples, clip, moment, &span, err) &&
             add_span(query, &examples, span, space, err);
    }
    if (!ok)
        error_prefix(err, "%s", path);
done:
    embeddings_close(&examples);
    return ok;
}

static int find_clip(const char *name, const Embeddings *searched, Error *err) {
    Names names = {0};
    int culprit, clip = -1;
    int *found = names_add(&names, name, err) < 0
                     ? NULL
                     : match_clips(&names, &searched->names, &culprit, err);
    if (found)
        clip = *found;
    if (found && clip < 0)
        error_set(err, "%s: neither a file nor one of the searched clips", name);
    free(found);
    names_free(&names);
    return clip;
}

static bool add_clip(Query *query, const char *name, Moment moment, const Embeddings *searched,
                     const Whitening *space, Error *err) {
    int clip = find_clip(name, searched, err);
    FrameRange span;
    if (clip < 0 || !find_span(searched, clip, moment, &span, err))
        return false;
    if (!RESERVE(query->excluded, query->excluded_capacity, query->excluded_count + 1, err))
        return false;
    query->excluded[query->excluded_count++] = span;
    return add_span(query, searched, span, space, err);
}

static char *name_after(const char *path, Error *err) {
    if (strcmp(path, "-") == 0 || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        return copy_text("match", err);
    const char *base = path_base(path);
    return format_text(err, "%.*s", (int)(path_extension(base) - base), base);
}

bool query_add(Query *query, const char *example, const Embeddings *searched,
               const Whitening *space, Error *err) {
    char *name = copy_text(example, err);
    Moment moment;
    bool ok = false;
    if (!name)
        goto done;
    if (!split_moment(name, searched, &moment, err)) {
        error_prefix(err, "%s", example);
        goto done;
    }
    if (!query->vector) {
        query->vector = allocate(space->stride, sizeof(float), err);
        query->name = name_after(name, err);
    }
    if (!query->vector || !query->name)
        goto done;
    bool is_clip = strcmp(name, "-") != 0 &&
                   (names_find(&searched->names, name) >= 0 || access(name, F_OK) != 0);
    ok = is_clip ? add_clip(query, name, moment, searched, space, err)
                 : add_stream(query, name, moment, searched, space, err);
done:
    free(name);
    return ok;
}

bool query_finish(Query *query, const Whitening *space, Error *err) {
    float norm = sqrtf(KERNELS(signal_kernels)->energy(query->vector, space->stride));
    if (norm == 0)
        return FAIL(err, "the example does not differ from the average of the recordings");
    for (int i = 0; i < space->stride; i++)
        query->vector[i] /= norm;
    return true;
}

void query_free(Query *query) {
    free(query->vector);
    free(query->name);
    free(query->excluded);
}
