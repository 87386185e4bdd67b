#include "post/boxes.h"

#include <math.h>

#include "base/memory.h"

Boxes boxes_start(const Smoothing *smoothing, double period) {
    double half_step = fmax(1, round(smoothing->length / period / 2 * 1e6) / 1e6);
    return (Boxes){.half_step = half_step,
                   .reach = (int)ceil(half_step),
                   .piece = (int64_t)fmax(2, BOX_PIECE_SECONDS / period),
                   .difference = smoothing->box_difference,
                   .ratio = smoothing->box_ratio,
                   .change = -INFINITY};
}

// The scores after a boundary minus those before it. Beyond the clip they are 0.
static double change_at(const Boxes *boxes, const Track *track, int64_t boundary) {
    const float *next = track->raw + (boundary - track->base);
    double sum = 0, step = 0;
    for (int k = 0; k < boxes->reach; k++) {
        sum += step;
        step =
            (double)(boundary + k < track->seen ? next[k] : 0) - (k < boundary ? next[-1 - k] : 0);
    }
    return sum + step * (boxes->half_step - (boxes->reach - 1));
}

static void fill_to(Track *track, int64_t end, float value) {
    for (; track->done < end; track->done++)
        track->smooth[track->done - track->base] = value;
}

static void close_box(Track *track, int64_t end) {
    double sum = 0;
    for (int64_t f = track->done; f < end; f++)
        sum += track->raw[f - track->base];
    if (end > track->done)
        fill_to(track, end, (float)(sum / (double)(end - track->done)));
}

static bool is_shallow(const Boxes *boxes, float peak, float low) {
    return (boxes->difference > 0 && peak - low < boxes->difference) ||
           (boxes->ratio > 0 && peak < boxes->ratio * low);
}

// Joins the span to the growing box, or makes it the next.
static void add_span(Boxes *boxes, Track *track, int64_t onset, int64_t offset) {
    if (offset <= onset)
        return;
    float low = INFINITY, peak = -INFINITY;
    for (int64_t f = boxes->box_end; f < onset; f++)
        low = MIN(low, track->raw[f - track->base]);
    for (int64_t f = onset; f < offset; f++)
        peak = MAX(peak, track->raw[f - track->base]);
    bool has_box = boxes->box_end > track->done, touches = has_box && onset == boxes->box_end;
    if (!touches && !(has_box && is_shallow(boxes, MAX(peak, boxes->last_peak), low))) {
        close_box(track, boxes->box_end);
        fill_to(track, onset, 0);
    } else if (onset - track->done >= boxes->piece) {
        close_box(track, onset);
    }
    boxes->last_peak = touches ? MAX(peak, boxes->last_peak) : peak;
    boxes->box_end = offset;
}

// Maxima of the change are onsets and minima offsets. Ties go to the shorter span.
static void examine(Boxes *boxes, Track *track, int64_t at) {
    double change = change_at(boxes, track, at);
    if (change < boxes->change) {
        if (!boxes->in_span)
            boxes->onset = at - 1;
        boxes->in_span = true;
        boxes->lowest_at = at;
    } else if (change > boxes->change && boxes->in_span) {
        add_span(boxes, track, boxes->onset, boxes->lowest_at);
        boxes->in_span = false;
    }
    boxes->change = change;

    // Constant scores have no extremes, and would be held back without end.
    if (boxes->in_span && at - boxes->onset >= boxes->piece) {
        add_span(boxes, track, boxes->onset, at);
        boxes->onset = boxes->lowest_at = at;
    } else if (!boxes->in_span && at - boxes->box_end >= boxes->piece) {
        add_span(boxes, track, at - 1, at);
    }
}

void boxes_advance(Boxes *boxes, Track *track) {
    for (int64_t last = track->seen - (track->ended ? 0 : boxes->reach); boxes->boundary <= last;)
        examine(boxes, track, boxes->boundary++);
    if (!track->ended)
        return;
    if (boxes->in_span)
        add_span(boxes, track, boxes->onset, boxes->lowest_at);
    close_box(track, boxes->box_end);
    fill_to(track, track->seen, 0);
}
