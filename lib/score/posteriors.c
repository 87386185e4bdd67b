#include "score/posteriors.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

ClipScores *posteriors_add_clip(Posteriors *posteriors, const char *name, Error *err) {
    int count = posteriors->names.count;
    if (!RESERVE(posteriors->clips, posteriors->capacity, count + 1, err) ||
        names_add(&posteriors->names, name, err) < 0)
        return NULL;
    if (posteriors->names.count == count) {
        error_set(err, "two clips are called %s", name);
        return NULL;
    }
    posteriors->clips[count] = (ClipScores){0};
    return &posteriors->clips[count];
}

bool posteriors_borrow_clips(Posteriors *posteriors, const Posteriors *source, Error *err) {
    posteriors->clips = allocate(source->names.count, sizeof *posteriors->clips, err);
    if (!posteriors->clips)
        return false;
    posteriors->names = source->names;
    posteriors->borrows_names = true;
    return true;
}

bool clip_scores_add_tags(ClipScores *clip, const float *tags, int classes, Error *err) {
    size_t used = (size_t)clip->window_count * classes;
    if (!RESERVE(clip->tags, clip->tag_capacity, used + classes, err) ||
        !RESERVE(clip->window_starts, clip->window_capacity, clip->window_count + 1, err))
        return false;
    memcpy(clip->tags + used, tags, classes * sizeof *tags);
    clip->window_starts[clip->window_count++] = clip->frame_count;
    return true;
}

bool clip_scores_add_frames(ClipScores *clip, const float *values, int frame_count, int classes,
                            Error *err) {
    size_t used = (size_t)clip->frame_count * classes, added = (size_t)frame_count * classes;
    if (frame_count >= INT_MAX - clip->frame_count)
        return FAIL(err, "a clip has more than %d frames", INT_MAX - 1);
    if (!RESERVE(clip->values, clip->capacity, used + added, err))
        return false;
    if (added)
        memcpy(clip->values + used, values, added * sizeof *values);
    clip->frame_count += frame_count;
    return true;
}

void posteriors_free(Posteriors *posteriors) {
    for (int i = 0; i < posteriors->names.count; i++) {
        ClipScores *clip = &posteriors->clips[i];
        free(clip->values);
        free(clip->tags);
        free(clip->window_starts);
        free(clip->precise);
        free(clip->edges);
    }
    free(posteriors->clips);
    if (!posteriors->borrows_names)
        names_free(&posteriors->names);
    header_free(&posteriors->header);
    *posteriors = (Posteriors){0};
}

float clip_tag(const ClipScores *clip, int label, int classes) {
    const float *values = clip->window_count ? clip->tags : clip->values;
    size_t count = clip->window_count ? clip->window_count : clip->frame_count;
    float highest = -INFINITY;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, values[i * classes + label]);
    return highest;
}
