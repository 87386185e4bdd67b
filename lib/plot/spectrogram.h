// Log-mel frames as a heat map, with its frequency axis and colour scale.
#pragma once

#include "plot/timeline.h"

enum { COLOUR_SCALE_WIDTH = 76 }; // to the right of the box

bool spectrogram_draw(FILE *out, const Layer *layer, const Axis *time, Box box, Error *err);
