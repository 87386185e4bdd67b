#include "plot/spectrogram.h"

#include <math.h>

#include "base/memory.h"
#include "plot/picture.h"

enum { MAX_RANGE_DB = 80, SCALE_STEPS = 64 };

static bool is_in_decibels(const Header *header) {
    return !header->has_front_end || header->front_end.logarithm == LOGARITHM_DB;
}

static Range level_range(const Layer *layer) {
    const Overview *overview = &layer->overview;
    double decibel =
        is_in_decibels(&layer->header) ? 1 : fabs(frontend_value_per_db(&layer->header.front_end));
    Range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < (size_t)overview->columns * overview->width; i++)
        range = (Range){fmin(range.low, overview->high[i]), fmax(range.high, overview->high[i])};
    return (Range){fmax(range.low, range.high - MAX_RANGE_DB * decibel),
                   fmax(range.high, range.low + decibel)};
}

// Each frame is drawn at the middle of its window, so the picture juts out of the box, which crops
// it.
static bool draw_levels(FILE *out, const Layer *layer, const Axis *time, Box box, Range range,
                        Error *err) {
    const Overview *overview = &layer->overview;
    Axis brightness = {range, SCALE_LINEAR, 0, 255};
    unsigned char *levels = allocate(overview->width, overview->columns, err);
    if (!levels)
        return false;
    for (size_t band = 0; band < (size_t)overview->width; band++)
        for (size_t column = 0; column < (size_t)overview->columns; column++)
            levels[(overview->width - 1 - band) * overview->columns + column] =
                (unsigned char)axis_place(&brightness,
                                          overview->high[column * overview->width + band]);
    double width = box.right - box.left, height = box.bottom - box.top;
    double scale = width / (time->range.high - time->range.low),
           period = frame_period(&layer->header);
    double centre = frame_time(&layer->header, layer->first_frame);
    if (layer->header.has_front_end) {
        FrameSpan window = frontend_span(&layer->header.front_end, layer->first_frame, 1);
        centre = (window.start + window.end) / 2;
    }
    double left = (centre - period / 2 - time->range.low) * scale;
    double right = left + (double)(overview->columns * overview->stride) * period * scale;
    fprintf(out, "<svg x='%.1f' y='%.1f' width='%.1f' height='%.1f'>\n", box.left, box.top, width,
            height);
    bool ok = svg_heat_map(out, (Box){left, 0, right, height}, levels, overview->width,
                           overview->columns, err);
    fputs("</svg>\n", out);
    free(levels);
    return ok;
}

static void draw_tick(FILE *out, double x, double y, int side, double value) {
    char label[32];
    snprintf(label, sizeof label, "%g", value + 0.0);
    svg_line(out, x, y, x + 4 * side, y, "#666");
    svg_text(out, x + 6 * side, y, side < 0 ? ANCHOR_END : "", label);
}

// Slaney's scale is linear up to 1 kHz, and logarithmic above.
static double mel_of(const FrontEnd *front_end, double hz) {
    if (front_end->mel_bank != MEL_BANK_SLANEY)
        return log1p(hz / 700);
    return hz < 1000 ? hz * 15 / 1000 : 15 + 27 * log(hz / 1000) / log(6.4);
}

static void draw_frequencies(FILE *out, const Header *header, Box box) {
    const FrontEnd *front_end = &header->front_end;
    svg_upright_text(out, box.left - 60, (box.top + box.bottom) / 2,
                     header->has_front_end ? "frequency (Hz, mel scale)" : "mel band");
    if (!header->has_front_end) {
        draw_tick(out, box.left, box.bottom, -1, 0);
        draw_tick(out, box.left, box.top, -1, header->width);
        return;
    }
    Axis mel = {{mel_of(front_end, front_end->low_hz), mel_of(front_end, front_end->high_hz)},
                SCALE_LINEAR,
                box.bottom,
                box.top};
    for (int hz = 250; hz <= front_end->high_hz; hz *= 2)
        if (hz >= front_end->low_hz)
            draw_tick(out, box.left, axis_place(&mel, mel_of(front_end, hz)), -1, hz);
}

static bool draw_colour_scale(FILE *out, const Header *header, Range range, Box box, Error *err) {
    double steps = is_in_decibels(header) ? 1 : 10; // per unit, in the labels
    unsigned char levels[SCALE_STEPS];
    for (int i = 0; i < SCALE_STEPS; i++)
        levels[i] = (unsigned char)(255 - 255 * i / (SCALE_STEPS - 1));
    box = (Box){box.right + 10, box.top, box.right + 22, box.bottom};
    for (int i = 0; i <= 2; i++)
        draw_tick(out, box.right, box.bottom + i * (box.top - box.bottom) / 2, 1,
                  round(steps * (range.low + i * (range.high - range.low) / 2)) / steps);
    svg_upright_text(out, box.right + 42, (box.top + box.bottom) / 2,
                     is_in_decibels(header) ? "level (dB)" : "level (natural log)");
    return svg_heat_map(out, box, levels, SCALE_STEPS, 1, err);
}

bool spectrogram_draw(FILE *out, const Layer *layer, const Axis *time, Box box, Error *err) {
    Range range = level_range(layer);
    draw_frequencies(out, &layer->header, box);
    bool ok = !layer->overview.columns || (draw_levels(out, layer, time, box, range, err) &&
                                           draw_colour_scale(out, &layer->header, range, box, err));
    svg_outline(out, box);
    return ok;
}
