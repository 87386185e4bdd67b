// A box's edges can fall inside a frame. Smoothed scores then come in finer frames that hold them,
// so that no later stage needs to know of boxes.
#pragma once

#include "stream/record.h"

enum { MAX_FRAME_PARTS = 32 };

// Gives `header` the finer frame period, and returns how many frames take the place of one: the
// fewest that hold the edges exactly, else within half a millisecond, else as nearly as can be.
// `classes` has header->width entries.
int subdivide_frames(Header *header, const ClassSettings *classes);

// How much of the last of `frame_count` frames lies within a clip of `duration` seconds.
static inline double last_frame_share(const Header *header, int64_t frame_count, double duration) {
    double end = frame_time(header, frame_count);
    return 1 - (end - duration) / frame_period(header);
}
