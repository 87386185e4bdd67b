// A timeline as an SVG document: the spectrogram, and below it a row for each class.
#pragma once

#include "base/options.h"
#include "plot/timeline.h"

// Draws the named classes. If none is named and there are more than 16, it draws those that have
// events or references, the 16 most active at most; or else the 5 of the highest scores.
// *row_count becomes how many it drew.
bool figure_draw(FILE *out, const Timeline *timeline, const TextList *classes, int *row_count,
                 Error *err);
