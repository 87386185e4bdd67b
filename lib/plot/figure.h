// A timeline as an SVG document: the spectrogram, and below it a row for each class.
#pragma once

#include "base/options.h"
#include "plot/timeline.h"

// Unless classes are named, a figure shows at most this many: those with the most going on.
enum { MAX_DEFAULT_ROWS = 16 };

bool figure_draw(FILE *out, const Timeline *timeline, const TextList *classes, Error *err);
