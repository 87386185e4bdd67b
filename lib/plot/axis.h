// Values to pixels, with round ticks and their labels.
#pragma once

#include "plot/svg.h"

typedef struct {
    double low, high;
} Range;

typedef enum { SCALE_LINEAR, SCALE_LOG, SCALE_CLOCK } Scale; // a clock's labels are h:mm:ss

typedef struct {
    Range range;
    Scale scale;
    double start, end; // the pixels of range.low and range.high
} Axis;

// Widens the range to the next ticks, so that it is never empty.
Axis axis_rounded(Axis axis);
// Values beyond the range lie at its ends.
double axis_place(const Axis *axis, double value);

// Grid lines across `box`; with a `title`, also the ticks' labels and the title beside it.
void axis_draw_x(FILE *out, const Axis *axis, Box box, const char *title);
void axis_draw_y(FILE *out, const Axis *axis, Box box, const char *title);
// The room that those take.
enum { X_AXIS_HEIGHT = 46, Y_AXIS_WIDTH = 72 };
