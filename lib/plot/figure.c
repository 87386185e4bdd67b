#include "plot/figure.h"

#include <math.h>

#include "base/memory.h"
#include "labels/match.h"
#include "plot/spectrogram.h"
#include "post/settings_table.h"

enum { PLOT_WIDTH = MAX_COLUMNS, SPECTROGRAM_HEIGHT = 192, TITLE_HEIGHT = 34, MARGIN = 12 };
enum { LANE_HEIGHT = 7, ROW_GAP = 10, SWATCH = 26, CLOCK_FROM_SECONDS = 600 };
enum { MAX_DEFAULT_ROWS = 16, QUIET_ROWS = 5 };
static const char REFERENCE_COLOUR[] = "#444";

typedef struct {
    FILE *out;
    const Timeline *timeline;
    Axis time;
    int rows[MAX_REPEATS], row_count; // classes
    double curve_height;
} Figure;

// The layer's column for a class, or -1.
static int column_of(const Timeline *timeline, const Layer *layer, int label) {
    return class_find(&layer->header.classes, timeline->classes.items[label]);
}

// How much a class has going on: the kind of its events counts first, and then its highest score.
typedef struct {
    enum { NO_EVENT, DETECTED, REFERENCED } events;
    double peak;
} Activity;

static void rate_classes(const Timeline *timeline, Activity *activity) {
    for (const Layer *layer = timeline->systems; layer < timeline->systems + timeline->system_count;
         layer++) {
        for (int c = 0; c < layer->header.classes.count; c++) {
            int label = class_find(&timeline->classes, layer->header.classes.items[c]);
            double *peak = &activity[label].peak;
            for (size_t column = 0; column < (size_t)layer->overview.columns; column++)
                *peak = fmax(*peak, layer->overview.high[column * layer->overview.width + c]);
        }
        for (size_t i = 0; i < layer->event_count; i++)
            activity[layer->events[i].label].events = DETECTED;
    }
    for (size_t i = 0; i < timeline->references.event_count; i++)
        activity[timeline->references.events[i].label].events = REFERENCED;
}

// How many classes are more active than class c; ties go to the earlier one.
static int rank_of(const Activity *activity, int count, int c) {
    int rank = 0;
    for (int other = 0; other < count; other++) {
        Activity a = activity[other], b = activity[c];
        rank += a.events != b.events ? a.events > b.events
                : a.peak != b.peak   ? a.peak > b.peak
                                     : other < c;
    }
    return rank;
}

static bool choose_rows(Figure *figure, const TextList *named, Error *err) {
    const Names *classes = &figure->timeline->classes;
    for (int i = 0; i < named->count; i++)
        if ((figure->rows[figure->row_count++] = class_require(classes, named->items[i], err)) < 0)
            return false;
    if (named->count)
        return true;
    Activity *activity = allocate(classes->count, sizeof *activity, err);
    if (!activity)
        return false;
    rate_classes(figure->timeline, activity);
    int occurring = 0;
    for (int c = 0; c < classes->count; c++)
        occurring += activity[c].events != NO_EVENT;
    int limit = classes->count <= MAX_DEFAULT_ROWS ? classes->count
                : occurring                        ? MIN(occurring, MAX_DEFAULT_ROWS)
                                                   : QUIET_ROWS;
    for (int c = 0; c < classes->count; c++)
        if (rank_of(activity, classes->count, c) < limit)
            figure->rows[figure->row_count++] = c;
    free(activity);
    return true;
}

// Events less than a pixel apart are drawn as one, and each is at least a pixel wide.
static void draw_events(const Figure *figure, const Layer *layer, int label, Box lane,
                        const char *colour, double opacity) {
    bool open = false;
    for (size_t i = 0; i < layer->event_count; i++) {
        const Detection *event = &layer->events[i];
        if (event->label != label)
            continue;
        double left = axis_place(&figure->time, event->onset);
        double right = fmax(axis_place(&figure->time, event->offset), left + 1);
        bool joins = open && left >= lane.left && left < lane.right + 0.5;
        if (open && !joins)
            svg_fill(figure->out, lane, colour, opacity);
        lane.left = joins ? lane.left : left;
        lane.right = joins ? fmax(lane.right, right) : right;
        open = true;
    }
    if (open)
        svg_fill(figure->out, lane, colour, opacity);
}

static double place_frame(const Figure *figure, const Layer *layer, int64_t frame) {
    double duration = figure->timeline->duration;
    return axis_place(&figure->time,
                      frame_edge(&layer->header, frame, layer->frame_count, duration));
}

// Steps, or where a column holds several frames, the range of their scores.
static void draw_scores(const Figure *figure, const Layer *layer, int column, const Axis *score,
                        const char *colour) {
    const Overview *overview = &layer->overview;
    Trace trace =
        trace_begin(figure->out, (Stroke){colour, overview->stride > 1 ? 0.7 : 1.5, false});
    for (int64_t i = 0; i < overview->columns; i++) {
        int64_t frame = layer->first_frame + i * overview->stride,
                at = i * overview->width + column;
        double left = place_frame(figure, layer, frame);
        double right =
            place_frame(figure, layer, MIN(frame + overview->stride, layer->frame_count));
        if (left == right)
            continue;
        trace_to(&trace, left, axis_place(score, overview->low[at]));
        trace_to(&trace, overview->stride > 1 ? left : right,
                 axis_place(score, overview->high[at]));
    }
    trace_end(&trace);
    double threshold = axis_place(score, layer->header.decisions[column].threshold);
    trace = trace_begin(figure->out, (Stroke){colour, 0.5, true});
    trace_to(&trace, figure->time.start, threshold);
    trace_to(&trace, figure->time.end, threshold);
    trace_end(&trace);
}

static double row_height(const Figure *figure) {
    const Timeline *timeline = figure->timeline;
    return figure->curve_height +
           LANE_HEIGHT * (timeline->system_count + (timeline->references.name != NULL));
}

static void draw_row(const Figure *figure, int label, double top) {
    const Timeline *timeline = figure->timeline;
    Box box = {figure->time.start, top, figure->time.end, top + row_height(figure)};
    Axis score = {{0, 1}, SCALE_LINEAR, top + figure->curve_height - 3, top + 3};
    Box lane = {box.left, top + figure->curve_height, box.right,
                top + figure->curve_height + LANE_HEIGHT - 1};
    svg_text(figure->out, box.left - 8, (box.top + box.bottom) / 2, ANCHOR_END,
             timeline->classes.items[label]);
    svg_text(figure->out, box.right + 5, score.end, "font-size='10'", "1");
    svg_text(figure->out, box.right + 5, score.start, "font-size='10'", "0");
    draw_events(figure, &timeline->references, label, box, REFERENCE_COLOUR, 0.13);
    for (int i = 0; i < timeline->system_count; i++) {
        const Layer *layer = &timeline->systems[i];
        if (column_of(timeline, layer, label) >= 0)
            draw_scores(figure, layer, column_of(timeline, layer, label), &score, svg_colour(i));
        draw_events(figure, layer, label, lane, svg_colour(i), 1);
        lane.top += LANE_HEIGHT;
        lane.bottom += LANE_HEIGHT;
    }
    draw_events(figure, &timeline->references, label, lane, REFERENCE_COLOUR, 1);
    svg_outline(figure->out, box);
}

// Returns the y below it. Without `out` it only measures.
static double draw_legend(FILE *out, const Timeline *timeline, double left) {
    double x = left, y = TITLE_HEIGHT + LINE_HEIGHT / 2.0;
    for (int i = 0; i < timeline->system_count + (timeline->references.name != NULL); i++) {
        const char *name = i < timeline->system_count ? timeline->systems[i].name : "reference";
        double width = SWATCH + svg_text_width(name) + MARGIN;
        if (x > left && x + width > left + PLOT_WIDTH) {
            x = left;
            y += LINE_HEIGHT;
        }
        if (out) {
            svg_fill(out, (Box){x, y - 3, x + SWATCH - 6, y + 3},
                     i < timeline->system_count ? svg_colour(i) : REFERENCE_COLOUR, 1);
            svg_text(out, x + SWATCH, y, "", name);
        }
        x += width;
    }
    return y + LINE_HEIGHT;
}

static bool lay_out(Figure *figure, Error *err) {
    const Timeline *timeline = figure->timeline;
    Range range = {timeline->seconds.low, fmin(timeline->seconds.high, timeline->duration)};
    if (range.high - range.low < 1e-6)
        return FAIL(err, "nothing to draw from %g s: clip \"%s\" lasts %g s", range.low,
                    timeline->clips.items[timeline->clip], timeline->duration);
    double left = Y_AXIS_WIDTH;
    for (int row = 0; row < figure->row_count; row++)
        left = fmax(left, svg_text_width(timeline->classes.items[figure->rows[row]]));
    left = round(left + MARGIN);
    bool clock = range.high - range.low >= CLOCK_FROM_SECONDS;
    figure->time = (Axis){range, clock ? SCALE_CLOCK : SCALE_LINEAR, left, left + PLOT_WIDTH};
    figure->curve_height = figure->row_count <= 2 ? 160 : figure->row_count <= 5 ? 80 : 44;
    return true;
}

bool figure_draw(FILE *out, const Timeline *timeline, const TextList *classes, int *row_count,
                 Error *err) {
    Figure figure = {.out = out, .timeline = timeline};
    if (!choose_rows(&figure, classes, err) || !lay_out(&figure, err))
        return false;
    *row_count = figure.row_count;
    Box box = {figure.time.start, draw_legend(NULL, timeline, figure.time.start), figure.time.end,
               0};
    double rows_top = box.top + (timeline->spectrogram.name ? SPECTROGRAM_HEIGHT + ROW_GAP : 0);
    box.bottom = rows_top + figure.row_count * (row_height(&figure) + ROW_GAP) - ROW_GAP;

    svg_begin(out, box.right + COLOUR_SCALE_WIDTH, box.bottom + X_AXIS_HEIGHT);
    svg_text(out, box.left, TITLE_HEIGHT / 2.0, TITLE_STYLE, timeline->clips.items[timeline->clip]);
    draw_legend(out, timeline, box.left);
    axis_draw_x(out, &figure.time, box,
                figure.time.scale == SCALE_CLOCK ? "time (h:mm:ss)" : "time (s)");
    for (int row = 0; row < figure.row_count; row++)
        draw_row(&figure, figure.rows[row], rows_top + row * (row_height(&figure) + ROW_GAP));
    svg_upright_text(out, box.right + 30, (rows_top + box.bottom) / 2,
                     figure.row_count ? "score, and events as bars" : NULL);
    box.bottom = box.top + SPECTROGRAM_HEIGHT;
    bool ok = !timeline->spectrogram.name ||
              spectrogram_draw(out, &timeline->spectrogram, &figure.time, box, err);
    svg_end(out);
    return ok;
}
