// Line and bar charts as whole SVG documents. The caller checks `out` for write errors.
// A range left at {0, 0} fits the data. A NAN is left out. Titles may be NULL.
#pragma once

#include "plot/axis.h"

typedef struct {
    const char *name; // for the legend; NULL for none
    const double *x, *y;
    size_t count;
    bool steps;  // each y holds up to the next x, and the last up to the axis's end
    bool dots;   // marks the points; a single one always is
    bool strong; // thick and black, such as the mean of the others
} Line;

typedef struct {
    const char *title, *x_title, *y_title;
    Range x, y;
    bool log_y;
    const Line *lines;
    int line_count;
} LineChart;

// One below the other.
void chart_lines(FILE *out, const LineChart *charts, int chart_count);

// One bar in each group.
typedef struct {
    const char *name;
    const double *values;
    const double *low, *high; // the ends of error bars, or NULL
} Bars;

typedef struct {
    const char *title, *value_title;
    Range range;
    const char *const *groups;
    int group_count;
    const Bars *bars;
    int bars_count;
} BarChart;

// One below the other. The bars lie flat, so that long names can be read, and show their values.
void chart_bars(FILE *out, const BarChart *charts, int chart_count);
