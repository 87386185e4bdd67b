#include "nn/margins.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

// Output frames of plain silence in each margin, in which a GRU's state settles.
enum { SILENT_OUTPUTS = 4 };

// Frames on each side of a cut whose windows reach across it.
static int reach_of(const FrontEnd *front_end) {
    return CEIL_DIV(frontend_window_length(front_end), 2 * front_end->hop);
}

int margin_frames(const Model *model, int frames) {
    const int margin =
        reach_of(&model->front_end) + model->stride / 2 + SILENT_OUTPUTS * model->stride;
    const bool is_short = frames < model->min_window && !model->fill_window && !model->patch_step;
    return is_short && frames + 2 * margin <= model->window ? margin : 0;
}

// The analysis window is a + (1 - a) cos(2 pi u), for u from -1/2 to 1/2.
static double window_level(const FrontEnd *front_end) {
    return front_end->window == WINDOW_HAMMING ? 0.54 : 0.5;
}

// The integral of the squared window from its start to u.
static double energy_up_to(double a, double u) {
    const double b = 1 - a, angle = 2 * M_PI * fmin(fmax(u, -0.5), 0.5);
    return ((a * a + b * b / 2) * (angle + M_PI) + 2 * a * b * sin(angle) +
            b * b / 4 * sin(2 * angle)) /
           (2 * M_PI);
}

// Band edges, taken as evenly spaced in HTK mels.
static double edge_hz(const FrontEnd *front_end, int edge) {
    const double low = 700 + front_end->low_hz, high = 700 + front_end->high_hz;
    return low * pow(high / low, (double)edge / (front_end->bands + 1)) - 700;
}

// Per band, in units of power: the click of a cut at a window's centre, for a step of the signal's
// mean power there.
typedef struct {
    float click[MAX_BANDS];
} Cut;

static void measure_cut(const FrontEnd *front_end, const float *frame, Cut *cut) {
    const double per_log = 10 / M_LN10 * frontend_value_per_db(front_end);
    const double window_energy =
        frontend_window_length(front_end) * energy_up_to(window_level(front_end), 0.5);
    double total = 0, below = edge_hz(front_end, 0), centre = edge_hz(front_end, 1);
    for (int band = 0; band < front_end->bands; band++) {
        const double above = edge_hz(front_end, band + 2);
        const double bins = (above - below) / 2 * front_end->fft / front_end->rate;
        const double gain = front_end->power == 1 ? bins * bins : bins; // of a flat spectrum
        const double step = 2 * sin(M_PI * centre / front_end->rate);
        cut->click[band] = (float)(gain / (step * step));
        total += exp(frame[band] / per_log) / gain * bins;
        below = centre;
        centre = above;
    }
    for (int band = 0; band < front_end->bands; band++)
        cut->click[band] *= (float)(2 * total / front_end->fft / window_energy);
}

void add_margins(const FrontEnd *front_end, const float *logmel, int frames, int margin,
                 float *out) {
    const int bands = front_end->bands, reach = reach_of(front_end);
    const double a = window_level(front_end);
    const double per_frame = (double)front_end->hop / frontend_window_length(front_end);
    const float per_log = (float)(10 / M_LN10 * frontend_value_per_db(front_end));
    const float silence = frontend_silence(front_end);
    Cut cuts[2];
    measure_cut(front_end, logmel, &cuts[0]);
    measure_cut(front_end, logmel + (frames - 1) * bands, &cuts[1]);
    for (int t = -margin; t < frames + margin; t++, out += bands) {
        const float *nearest = logmel + MIN(MAX(t, 0), frames - 1) * bands;
        const int inside[2] = {t, frames - 1 - t}; // how far the centre is from each cut
        if (MIN(inside[0], inside[1]) >= reach) {
            memcpy(out, nearest, bands * sizeof(float));
            continue;
        }
        float share = 1, heights[2]; // of the window: its energy within the clip, and at the cuts
        for (int end = 0; end < 2; end++) {
            const double u = inside[end] * per_frame, height = a + (1 - a) * cos(2 * M_PI * u);
            share *= (float)fmax(energy_up_to(a, u) / energy_up_to(a, 0.5), 0);
            heights[end] = fabs(u) < 0.5 ? (float)(height * height) : 0;
        }
        for (int band = 0; band < bands; band++) {
            const float power = share * expf(nearest[band] / per_log) +
                                heights[0] * cuts[0].click[band] + heights[1] * cuts[1].click[band];
            out[band] = fmaxf(per_log * logf(power), silence);
        }
    }
}
