// The few SVG shapes that the plots are made of. Units are pixels, with y downwards.
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { FONT_SIZE = 12, LINE_HEIGHT = 18 };

typedef struct {
    double left, top, right, bottom;
} Box;

// Colours that stay apart for colour-blind readers; they repeat after SVG_COLOURS.
enum { SVG_COLOURS = 10 };
const char *svg_colour(int index);

void svg_begin(FILE *out, double width, double height);
void svg_end(FILE *out);

// `style` is further attributes, such as ANCHOR_END. Any `text` comes out as valid text.
#define ANCHOR_MIDDLE "text-anchor='middle'"
#define ANCHOR_END "text-anchor='end'"
#define TITLE_STYLE "font-size='14' font-weight='bold'"
// `y` is the middle of the line.
void svg_text(FILE *out, double x, double y, const char *style, const char *text);
// Centred, and reading upwards.
void svg_upright_text(FILE *out, double x, double y, const char *text);
// A generous guess, since the viewer picks the font.
double svg_text_width(const char *text);

void svg_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour);
void svg_fill(FILE *out, Box box, const char *colour, double opacity);
void svg_outline(FILE *out, Box box);

typedef struct {
    const char *colour;
    double width;
    bool dashed;
} Stroke;

// A line through any number of points from left to right. Of those in one column of pixels only
// the extremes are kept, so the file's size is bounded. A NAN breaks the line.
typedef struct {
    FILE *out;
    bool drawing;
    int held; // points in the current column after its first
    double first_x, x, y, top, bottom;
} Trace;

Trace trace_begin(FILE *out, Stroke stroke);
void trace_to(Trace *trace, double x, double y);
void trace_end(Trace *trace);
