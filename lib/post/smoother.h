// Smooths each class's scores as its settings say, frames in and frames out. The result does not
// depend on how the frames are cut into blocks. One smoother serves clip after clip.
#pragma once

#include <stdint.h>

#include "stream/profile.h"

enum { MAX_MEDIAN_FRAMES = 1 << 18 };

typedef struct Smoother Smoother;

// It uses the `smoothing` of each class. `period` is the seconds from one frame to the next.
Smoother *smoother_create(const ClassSettings *classes, int class_count, double period, Error *err);
// Makes each frame come out as `parts` frames; call it before the first push. Without it, the
// edges of boxes go to the nearest whole frame. See post/subdivide.h.
void smoother_subdivide(Smoother *smoother, int parts);
void smoother_free(Smoother *smoother);
// The most seconds by which output can lag input.
double smoother_look_ahead(const Smoother *smoother);

// The tags [class] of the frames pushed from here on, in this clip.
void smoother_set_tags(Smoother *smoother, const float *tags);
// Scores are [frame][class].
bool smoother_push(Smoother *smoother, const float *scores, int frame_count, Error *err);
// Makes all remaining frames ready, and says how many the clip comes out as. `last_share` is how
// much of the last frame lies within the clip. Once they are taken, the next clip can be pushed.
int64_t smoother_end_clip(Smoother *smoother, double last_share);
// Moves up to `max_frames` ready frames to `scores`, and says how many.
int smoother_take(Smoother *smoother, float *scores, int max_frames);

// Tags [class] that hold from `first_frame` up to the next window's.
typedef struct {
    int first_frame;
    const float *tags;
} TagWindow;

typedef struct {
    const float *scores; // [frame_count][class]
    int frame_count;
    const TagWindow *windows; // needed only for gating and whole-clip events
    int window_count;
    double last_share;
} RawClip;

// All of the above for a clip in memory. `smooth` has room for the subdivided frames, and without
// subdivision may be the scores. Returns how many there are, or -1.
int smooth_raw_clip(Smoother *smoother, const RawClip *clip, float *smooth, Error *err);

// The same for whole frames.
static inline bool smooth_clip(Smoother *smoother, const float *scores, int frame_count,
                               const TagWindow *windows, int window_count, float *smooth,
                               Error *err) {
    RawClip clip = {scores, frame_count, windows, window_count, 1};
    return smooth_raw_clip(smoother, &clip, smooth, err) >= 0;
}
