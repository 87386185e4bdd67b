// The frame scores and tags of many clips, in memory.
#pragma once

#include <stdint.h>

#include "stream/reader.h"

typedef struct {
    float *values; // [frame_count][classes]
    int frame_count;
    double duration;
    float *tags; // [window_count][classes]
    int *window_starts, window_count;

    // From a score file, which may have more digits than a float, and uneven frames.
    double *precise; // [classes][frame_count]; NULL if `values` holds the scores exactly
    double *edges;   // [frame_count + 1], in seconds

    size_t capacity, tag_capacity, window_capacity;
} ClipScores;

// Zero-initialise it, and fill in the header's classes, width, hop and rate.
typedef struct {
    Header header;
    Names names;
    bool borrows_names;
    ClipScores *clips;
    size_t capacity;
} Posteriors;

// An empty clip to fill; the pointer is valid until the next one is added.
ClipScores *posteriors_add_clip(Posteriors *posteriors, const char *name, Error *err);
// Empty clips like those of `source`, which must outlive them.
bool posteriors_borrow_clips(Posteriors *posteriors, const Posteriors *source, Error *err);
// Tags cover the frames added after them.
bool clip_scores_add_tags(ClipScores *clip, const float *tags, int classes, Error *err);
bool clip_scores_add_frames(ClipScores *clip, const float *values, int frame_count, int classes,
                            Error *err);
void posteriors_free(Posteriors *posteriors);

// A class's highest tag, or highest score where the clip has no tags.
float clip_tag(const ClipScores *clip, int label, int classes);

// When a frame starts, and the one before it ends.
static inline double clip_edge(const Header *header, const ClipScores *clip, int64_t frame) {
    if (clip->edges)
        return clip->edges[frame];
    return frame_edge(header, frame, clip->frame_count, clip->duration);
}
