// Sound event bounding boxes (Ebbers et al. 2024), found as the frames arrive. Each box gets its
// mean score, and all other time 0. Times here are in frames, with fractions.
#pragma once

#include "post/track.h"
#include "stream/profile.h"

// A longer box, span or gap is worked in pieces that touch, so at most five pieces are held back.
enum { BOX_PIECE_SECONDS = 12, BOX_PIECES_HELD = 5 };

#define DEFAULT_BOX_RATIO 3 // ours: of the published grid, it suited the baseline best

// The scores over a stretch of time.
typedef struct {
    double start, end;
    double area; // score times length
    float low, peak;
} ScoreRun;

typedef struct {
    double half_step; // on each side of the step filter
    int reach;        // the same, rounded up
    double piece;
    double difference, ratio;

    // Within a frame, the filter's ends cross into other frames at up to two points. These are the
    // stretches between them: where each ends, and how many frames away the filter's ends then are.
    struct BoxPhase {
        double end;
        int ahead, behind;
    } phases[3];
    int phase_count;

    int64_t frame;           // the next one to examine
    ScoreRun box, gap, span; // in this order in time; each may be empty
    float last_peak;         // of the box's last span
} Boxes;

// Half the step filter's length in frames, which decides where within a frame edges can fall.
double boxes_half_step(const Smoothing *smoothing, double period);
// The state at a clip's start.
Boxes boxes_start(const Smoothing *smoothing, double period);
// Reads back to `reach` frames before the first that is not done. Edges go to the nearest of the
// track's parts.
void boxes_advance(Boxes *boxes, Track *track);
