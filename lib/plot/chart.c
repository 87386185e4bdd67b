#include "plot/chart.h"

#include <math.h>

#include "base/memory.h"

enum { PLOT_WIDTH = 560, PLOT_HEIGHT = 300, TITLE_HEIGHT = 38, MARGIN = 20, SWATCH = 30 };
enum { BAR_HEIGHT = 18, GROUP_GAP = 10, VALUE_WIDTH = 56 };

static const Range NOTHING = {INFINITY, -INFINITY};

static void cover(Range *range, const double *values, size_t count, Scale scale) {
    for (size_t i = 0; values && i < count; i++)
        if (isfinite(values[i]) && (scale != SCALE_LOG || values[i] > 0))
            *range = (Range){fmin(range->low, values[i]), fmax(range->high, values[i])};
}

static Axis axis_for(Range given, Range data, Scale scale, double start, double end) {
    Axis axis = {given.low < given.high ? given : data, scale, start, end};
    return given.low < given.high ? axis : axis_rounded(axis);
}

static void draw_legend_row(FILE *out, double x, double y, Stroke stroke, const char *name) {
    Trace trace = trace_begin(out, stroke);
    trace_to(&trace, x, y);
    trace_to(&trace, x + SWATCH - 8, y);
    trace_end(&trace);
    svg_text(out, x + SWATCH, y, "", name);
}

static void draw_line(FILE *out, const Line *line, Stroke stroke, const Axis *x, const Axis *y) {
    Trace trace = trace_begin(out, stroke);
    for (size_t i = 0; i < line->count; i++) {
        double height = axis_place(y, line->y[i]);
        trace_to(&trace, axis_place(x, line->x[i]), height);
        if (line->steps)
            trace_to(&trace, i + 1 < line->count ? axis_place(x, line->x[i + 1]) : x->end, height);
    }
    trace_end(&trace);
    bool dots = line->dots || (line->count == 1 && !line->steps);
    for (size_t i = 0; dots && i < line->count; i++)
        if (isfinite(axis_place(x, line->x[i]) + axis_place(y, line->y[i])))
            fprintf(out, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>\n",
                    axis_place(x, line->x[i]), axis_place(y, line->y[i]), stroke.colour);
}

static void draw_line_chart(FILE *out, const LineChart *chart, double top) {
    Box box = {Y_AXIS_WIDTH, top + TITLE_HEIGHT, Y_AXIS_WIDTH + PLOT_WIDTH,
               top + TITLE_HEIGHT + PLOT_HEIGHT};
    Scale y_scale = chart->log_y ? SCALE_LOG : SCALE_LINEAR;
    Range x_data = NOTHING, y_data = NOTHING;
    for (const Line *line = chart->lines; line < chart->lines + chart->line_count; line++) {
        cover(&x_data, line->x, line->count, SCALE_LINEAR);
        cover(&y_data, line->y, line->count, y_scale);
    }
    Axis x = axis_for(chart->x, x_data, SCALE_LINEAR, box.left, box.right);
    Axis y = axis_for(chart->y, y_data, y_scale, box.bottom, box.top);
    svg_text(out, box.left, box.top - 16, TITLE_STYLE, chart->title);
    axis_draw_x(out, &x, box, chart->x_title ? chart->x_title : "");
    axis_draw_y(out, &y, box, chart->y_title ? chart->y_title : "");
    svg_outline(out, box);
    for (int i = 0, colour = 0, row = 0; i < chart->line_count; i++) {
        const Line *line = &chart->lines[i];
        Stroke stroke = line->strong ? (Stroke){"black", 2.8, false}
                                     : (Stroke){svg_colour(colour), 1.5, colour / SVG_COLOURS % 2};
        colour += !line->strong;
        draw_line(out, line, stroke, &x, &y);
        if (line->name)
            draw_legend_row(out, box.right + MARGIN, box.top + LINE_HEIGHT * (row++ + 0.5), stroke,
                            line->name);
    }
}

static double line_chart_height(const LineChart *chart) {
    int names = 0;
    for (int i = 0; i < chart->line_count; i++)
        names += chart->lines[i].name != NULL;
    return TITLE_HEIGHT + MAX(PLOT_HEIGHT + X_AXIS_HEIGHT, (names + 1) * LINE_HEIGHT);
}

static double legend_width(const char *name) {
    return name ? SWATCH + svg_text_width(name) + MARGIN / 2.0 : 0;
}

static double title_width(const char *title) {
    return 1.25 * svg_text_width(title);
}

void chart_lines(FILE *out, const LineChart *charts, int chart_count) {
    double width = PLOT_WIDTH, height = 0, top = 0;
    for (const LineChart *chart = charts; chart < charts + chart_count; chart++) {
        height += line_chart_height(chart);
        width = fmax(width, title_width(chart->title));
        for (int i = 0; i < chart->line_count; i++)
            width = fmax(width, PLOT_WIDTH + legend_width(chart->lines[i].name));
    }
    svg_begin(out, Y_AXIS_WIDTH + width + MARGIN, height);
    for (const LineChart *chart = charts; chart < charts + chart_count; chart++) {
        draw_line_chart(out, chart, top);
        top += line_chart_height(chart);
    }
    svg_end(out);
}

static void draw_bar(FILE *out, const Bars *bars, int group, const Axis *axis, double top,
                     const char *colour) {
    double value = bars->values[group], middle = top + BAR_HEIGHT / 2.0;
    if (!isfinite(value))
        return;
    double zero = axis_place(axis, 0), tip = axis_place(axis, value), right = fmax(zero, tip);
    svg_fill(out, (Box){fmin(zero, tip), top + 1, right, top + BAR_HEIGHT - 1}, colour, 0.85);
    if (bars->low && bars->high && isfinite(bars->low[group] + bars->high[group])) {
        double low = axis_place(axis, bars->low[group]), high = axis_place(axis, bars->high[group]);
        svg_line(out, low, middle, high, middle, "black");
        svg_line(out, low, middle - 4, low, middle + 4, "black");
        svg_line(out, high, middle - 4, high, middle + 4, "black");
        right = fmax(right, high);
    }
    char label[32];
    snprintf(label, sizeof label, "%.*f", fabs(value) < 10 ? 3 : fabs(value) < 1000, value);
    svg_text(out, right + 5, middle, "font-size='11'", label);
}

static double group_height(const BarChart *chart) {
    return chart->bars_count * BAR_HEIGHT + GROUP_GAP;
}

static double bar_chart_height(const BarChart *chart) {
    return TITLE_HEIGHT + chart->group_count * group_height(chart) + X_AXIS_HEIGHT;
}

static void draw_bar_chart(FILE *out, const BarChart *chart, double left, double top) {
    Box box = {left, top + TITLE_HEIGHT, left + PLOT_WIDTH,
               top + bar_chart_height(chart) - X_AXIS_HEIGHT};
    Range data = {0, 0};
    for (const Bars *bars = chart->bars; bars < chart->bars + chart->bars_count; bars++) {
        cover(&data, bars->values, chart->group_count, SCALE_LINEAR);
        cover(&data, bars->low, chart->group_count, SCALE_LINEAR);
        cover(&data, bars->high, chart->group_count, SCALE_LINEAR);
    }
    Axis axis = axis_for(chart->range, data, SCALE_LINEAR, box.left, box.right - VALUE_WIDTH);
    svg_text(out, box.left, box.top - 16, TITLE_STYLE, chart->title);
    axis_draw_x(out, &axis, box, chart->value_title ? chart->value_title : "");
    for (int group = 0; group < chart->group_count; group++) {
        double y = box.top + group * group_height(chart);
        svg_text(out, box.left - 8, y + group_height(chart) / 2, ANCHOR_END, chart->groups[group]);
        for (int i = 0; i < chart->bars_count; i++)
            draw_bar(out, &chart->bars[i], group, &axis, y + GROUP_GAP / 2.0 + i * BAR_HEIGHT,
                     svg_colour(i));
    }
    svg_outline(out, box);
    for (int i = 0; i < chart->bars_count; i++)
        if (chart->bars[i].name)
            draw_legend_row(out, box.right + MARGIN, box.top + LINE_HEIGHT * (i + 0.5),
                            (Stroke){svg_colour(i), 10, false}, chart->bars[i].name);
}

void chart_bars(FILE *out, const BarChart *charts, int chart_count) {
    double left = 0, width = PLOT_WIDTH, height = 0, top = 0;
    for (const BarChart *chart = charts; chart < charts + chart_count; chart++) {
        height += bar_chart_height(chart);
        width = fmax(width, title_width(chart->title));
        for (int i = 0; i < chart->bars_count; i++)
            width = fmax(width, PLOT_WIDTH + legend_width(chart->bars[i].name));
        for (int group = 0; group < chart->group_count; group++)
            left = fmax(left, svg_text_width(chart->groups[group]));
    }
    svg_begin(out, left + width + 2 * MARGIN, height);
    for (const BarChart *chart = charts; chart < charts + chart_count; chart++) {
        draw_bar_chart(out, chart, left + MARGIN, top);
        top += bar_chart_height(chart);
    }
    svg_end(out);
}
