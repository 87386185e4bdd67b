#include "plot/axis.h"

#include <math.h>

#include "base/memory.h"

enum { X_TICK_PIXELS = 70, Y_TICK_PIXELS = 36 };
static const char GRID[] = "#e4e4e4";

static double warp(const Axis *axis, double value) {
    return axis->scale == SCALE_LOG ? log10(value) : value;
}

static double unwarp(const Axis *axis, double position) {
    return axis->scale == SCALE_LOG ? pow(10, position) : position;
}

// In warped units.
static double tick_step(const Axis *axis) {
    static const double CLOCK_STEPS[] = {15,  30,   60,   120,  300,   600,
                                         900, 1800, 3600, 7200, 10800, 21600};
    double pixels = axis->end > axis->start ? X_TICK_PIXELS : Y_TICK_PIXELS; // y runs upwards
    double least = (warp(axis, axis->range.high) - warp(axis, axis->range.low)) * pixels /
                   fabs(axis->end - axis->start);
    if (axis->scale == SCALE_LOG)
        return fmax(1, ceil(least));
    if (axis->scale == SCALE_CLOCK && least > 10) {
        for (size_t i = 0; i < COUNT_OF(CLOCK_STEPS); i++)
            if (CLOCK_STEPS[i] >= least)
                return CLOCK_STEPS[i];
        return 43200 * ceil(least / 43200);
    }
    double power = pow(10, floor(log10(least))), share = least / power;
    return power * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
}

Axis axis_rounded(Axis axis) {
    double low = warp(&axis, axis.range.low), high = warp(&axis, axis.range.high);
    if (!isfinite(low) || !isfinite(high) || low > high)
        low = high = 0;
    if (high - low <= 1e-9 * fabs(high))
        high += high == 0 ? 1 : fabs(high) / 10;
    axis.range = (Range){unwarp(&axis, low), unwarp(&axis, high)};
    double step = tick_step(&axis);
    axis.range = (Range){unwarp(&axis, floor(low / step + 1e-9) * step),
                         unwarp(&axis, ceil(high / step - 1e-9) * step)};
    return axis;
}

double axis_place(const Axis *axis, double value) {
    double low = warp(axis, axis->range.low), high = warp(axis, axis->range.high);
    double share = (warp(axis, value) - low) / (high - low);
    return axis->start + (share < 0 ? 0 : share > 1 ? 1 : share) * (axis->end - axis->start);
}

static void name_tick(const Axis *axis, double value, double step, char *label, size_t size) {
    int decimals = (int)fmin(9, fmax(0, -floor(log10(step) + 1e-9)));
    if (axis->scale == SCALE_CLOCK)
        snprintf(label, size, "%.0f:%02.0f:%0*.*f", floor(value / 3600),
                 fmod(floor(value / 60), 60), decimals ? decimals + 3 : 2, decimals,
                 fmod(value, 60));
    else if (axis->scale == SCALE_LOG || step < 1e-5 || step > 1e7)
        snprintf(label, size, "%g", value);
    else
        snprintf(label, size, "%.*f", decimals, value);
}

static void draw_ticks(FILE *out, const Axis *axis, Box box, bool across, bool labelled) {
    double step = tick_step(axis), first = ceil(warp(axis, axis->range.low) / step - 1e-6);
    double last = floor(warp(axis, axis->range.high) / step + 1e-6);
    for (int i = 0; i <= last - first; i++) {
        double value = unwarp(axis, (first + i) * step), at = axis_place(axis, value);
        char label[48];
        name_tick(axis, value, step, label, sizeof label);
        if (across) {
            svg_line(out, at, box.top, at, box.bottom, GRID);
            svg_text(out, at, box.bottom + 12, ANCHOR_MIDDLE, labelled ? label : NULL);
        } else {
            svg_line(out, box.left, at, box.right, at, GRID);
            svg_text(out, box.left - 6, at, ANCHOR_END, labelled ? label : NULL);
        }
    }
}

void axis_draw_x(FILE *out, const Axis *axis, Box box, const char *title) {
    draw_ticks(out, axis, box, true, title);
    svg_text(out, (box.left + box.right) / 2, box.bottom + 32, ANCHOR_MIDDLE, title);
}

void axis_draw_y(FILE *out, const Axis *axis, Box box, const char *title) {
    draw_ticks(out, axis, box, false, title);
    svg_upright_text(out, box.left - Y_AXIS_WIDTH + 14, (box.top + box.bottom) / 2, title);
}
