// A heat map as a PNG inside the SVG, since a shape per cell would be far too many.
#pragma once

#include "base/error.h"
#include "plot/svg.h"

// Stretches `levels` [rows][columns], top row first, over `box`: 0 is dark and 255 bright.
bool svg_heat_map(FILE *out, Box box, const unsigned char *levels, int rows, int columns,
                  Error *err);
