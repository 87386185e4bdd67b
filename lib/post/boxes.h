// Sound event bounding boxes (Ebbers et al. 2024), found as the frames arrive. Each box's frames
// get its mean score, and all others 0.
#pragma once

#include "post/track.h"
#include "stream/profile.h"

// A longer box, span or gap is worked in pieces that touch, so at most five pieces are held back.
enum { BOX_PIECE_SECONDS = 12, BOX_PIECES_HELD = 5 };

#define DEFAULT_BOX_RATIO 3 // ours: of the published grid, it suited the baseline best

typedef struct {
    double half_step; // frames on each side of the step filter, with a fraction
    int reach;        // the same, rounded up
    int64_t piece;
    double difference, ratio;

    int64_t boundary; // the next one to examine; boundary b lies before frame b
    double change;    // the step filter's output at the one before
    bool in_span;     // an onset has been found, and its offset not yet
    int64_t onset, lowest_at;
    int64_t box_end; // the growing box has the frames from track->done up to here
    float last_peak; // of its last span
} Boxes;

// The state at a clip's start.
Boxes boxes_start(const Smoothing *smoothing, double period);
// Reads back to `reach` frames before track->done.
void boxes_advance(Boxes *boxes, Track *track);
