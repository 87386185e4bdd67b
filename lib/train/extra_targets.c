#include "train/extra_targets.h"

#include <math.h>

#include "base/memory.h"
#include "stream/reader.h"
#include "train/soft_targets.h"

// Added to both sides of the odds. How far below this a score lies says little about the sound.
static const float LEAST_SCORE = 1e-5f;

static bool standardise(SoftTargets *targets, Error *err) {
    const size_t classes = targets->classes.count;
    SoftLabels *const end = targets->clips + targets->names.count;
    double *means = allocate(classes, sizeof *means, err), frames = 0, squares = 0;
    if (!means)
        return false;
    for (SoftLabels *clip = targets->clips; clip < end; frames += (double)clip++->frames)
        for (size_t i = 0; i < clip->frames * classes; i++) {
            float score = clip->values[i];
            clip->values[i] = logf((score + LEAST_SCORE) / (1 - score + LEAST_SCORE));
            means[i % classes] += clip->values[i];
            squares += (double)clip->values[i] * clip->values[i];
        }
    double variance = squares / fmax(frames, 1);
    for (size_t c = 0; c < classes; c++) {
        means[c] /= fmax(frames, 1);
        variance -= means[c] * means[c];
    }
    const double deviation = sqrt(fmax(variance / (double)classes, 1e-6));
    for (SoftLabels *clip = targets->clips; clip < end; clip++)
        for (size_t i = 0; i < clip->frames * classes; i++)
            clip->values[i] = (float)((clip->values[i] - means[i % classes]) / deviation);
    free(means);
    return true;
}

// Moves the scores into the clips, as the extras of model `number`.
static bool give_scores(SoftTargets *targets, int number, int first_column, Corpus *corpus,
                        int *missing, Error *err) {
    int *matches = soft_targets_match(targets, corpus, missing, err);
    if (!matches)
        return false;
    for (int i = 0; i < targets->names.count; i++) {
        if (matches[i] < 0 || targets->clips[i].frames == 0)
            continue;
        SoftLabels *extra = &corpus->clips[matches[i]].extras[number];
        free(extra->values);
        *extra = targets->clips[i];
        extra->first_column = first_column;
        targets->clips[i].values = NULL;
    }
    free(matches);
    return true;
}

bool extra_targets_read(const TextList *paths, Corpus *corpus, int *width, int *missing,
                        Error *err) {
    if (paths->count > MAX_EXTRA_MODELS)
        return FAIL(err, "extra outputs can be learnt from at most %d models", MAX_EXTRA_MODELS);
    bool ok = true;
    for (int i = 0; ok && i < paths->count; i++) {
        SoftTargets targets = {0};
        ok = soft_targets_read(&targets, &(TextList){{paths->items[i]}, 1}, NULL, err);
        ok = ok && (missing || stream_complete(targets.failed, err));
        ok = ok && standardise(&targets, err);
        ok = ok && give_scores(&targets, i, *width, corpus, missing, err);
        *width += targets.classes.count;
        soft_targets_free(&targets);
    }
    return ok;
}

// The frame of `scores` that holds a time of the clip; -1 for NAN.
static int64_t frame_at(const SoftLabels *scores, double time) {
    if (isnan(time))
        return -1;
    double frame = (time * scores->rate - scores->lead) / scores->hop;
    return (int64_t)fmin(fmax(frame, 0), (double)scores->frames - 1);
}

// Of `count` rows of outputs that share one row of targets.
static double span_loss(const float *targets, int classes, const float *outputs, int count,
                        size_t width, double scale, float *gradient) {
    enum { CHUNK = 256 };
    const float slope = (float)(2 * scale / classes);
    double sum = 0;
    for (int first = 0; first < classes; first += CHUNK) {
        const int size = MIN(CHUNK, classes - first);
        float errors[CHUNK] = {0};
        for (int row = 0; row < count; row++)
            for (int c = 0; c < size; c++)
                errors[c] += outputs[row * width + first + c];
        for (int c = 0; c < size; c++) {
            errors[c] = errors[c] / (float)count - targets[first + c];
            sum += errors[c] * errors[c];
        }
        for (int row = 0; row < count; row++)
            for (int c = 0; c < size; c++)
                gradient[row * width + first + c] += slope * errors[c];
    }
    return scale * count * sum / classes;
}

double extra_loss(const Example *example, const float *outputs, int width, double scale,
                  float *gradient) {
    double sum = 0;
    for (int number = 0; example->extras && number < MAX_EXTRA_MODELS; number++) {
        const SoftLabels *scores = &example->extras[number];
        for (int first = 0, end = 0; scores->values && first < example->outputs; first = end) {
            const int64_t frame = frame_at(scores, example->times[first]);
            while (end < example->outputs && frame_at(scores, example->times[end]) == frame)
                end++;
            const size_t at = (size_t)first * width + scores->first_column;
            if (frame >= 0)
                sum += span_loss(scores->values + frame * scores->classes, scores->classes,
                                 outputs + at, end - first, width, scale, gradient + at);
        }
    }
    return sum;
}
