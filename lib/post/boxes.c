// The step filter gives d(t), the mean score of the next h frames less that of the last h. A span
// runs from a maximum of d to the next minimum, so it is where d does not rise. The slope of d is
// s(t + h) - 2 s(t) + s(t - h), with scores s that are 0 beyond the clip, so d itself is not
// needed.
#include "post/boxes.h"

#include <math.h>

#include "base/memory.h"

static const double RATIO_FLOOR = 0.001; // the authors add it to both scores of the ratio
static const double TIME_SLACK = 1e-7;   // frames: times this close differ only by rounding

double boxes_half_step(const Smoothing *smoothing, double period) {
    double half_step = round(smoothing->length / period / 2 * 1e6) / 1e6;
    return half_step > 0 ? half_step : 1;
}

static ScoreRun empty_run(double time) {
    return (ScoreRun){time, time, 0, INFINITY, -INFINITY};
}

static bool is_empty(const ScoreRun *run) {
    return run->end == run->start;
}

Boxes boxes_start(const Smoothing *smoothing, double period) {
    double half_step = boxes_half_step(smoothing, period), fraction = half_step - floor(half_step);
    Boxes boxes = {.half_step = half_step,
                   .reach = (int)ceil(half_step),
                   .piece = floor(fmax(2, BOX_PIECE_SECONDS / period)),
                   .difference = smoothing->box_difference,
                   .ratio = smoothing->box_ratio};
    boxes.box = boxes.gap = boxes.span = empty_run(0);
    const double cuts[] = {0, fmin(fraction, 1 - fraction), fmax(fraction, 1 - fraction), 1};
    for (size_t i = 1; i < COUNT_OF(cuts); i++) {
        double middle = (cuts[i - 1] + cuts[i]) / 2;
        if (cuts[i] > cuts[i - 1])
            boxes.phases[boxes.phase_count++] = (struct BoxPhase){
                cuts[i], (int)floor(middle + half_step), (int)-floor(middle - half_step)};
    }
    return boxes;
}

static void fill_to(Track *track, double time, float value) {
    int64_t end = llround(time * track->parts), base = track->base * track->parts;
    for (; track->done < end; track->done++)
        track->smooth[track->done - base] = value;
}

static float mean_score(const ScoreRun *run) {
    return is_empty(run) ? 0 : (float)(run->area / (run->end - run->start));
}

static void append(ScoreRun *run, const ScoreRun *next) {
    run->end = next->end;
    run->area += next->area;
    run->low = MIN(run->low, next->low);
    run->peak = MAX(run->peak, next->peak);
}

// Every rule that is set must hold, and one must be set.
static bool is_shallow(const Boxes *boxes, double peak, double low) {
    if (boxes->difference > 0 && peak - low >= boxes->difference)
        return false;
    if (boxes->ratio > 0)
        return peak + RATIO_FLOOR < boxes->ratio * (low + RATIO_FLOOR);
    return boxes->difference > 0;
}

// Joins the span to the growing box, or makes it the next.
static void end_span(Boxes *boxes, Track *track) {
    ScoreRun *box = &boxes->box, *gap = &boxes->gap, *span = &boxes->span;
    bool touches = is_empty(gap);
    bool joins = !is_empty(box) &&
                 (touches || is_shallow(boxes, MAX(span->peak, boxes->last_peak), gap->low));
    if (joins)
        append(box, gap);
    if (joins && box->end - box->start < boxes->piece) {
        append(box, span);
    } else {
        fill_to(track, box->end, mean_score(box));
        fill_to(track, span->start, 0);
        *box = *span;
    }
    boxes->last_peak = joins && touches ? MAX(span->peak, boxes->last_peak) : span->peak;
    *gap = *span = empty_run(box->end);
}

// Takes a stretch of constant score and slope, from where the last one ended.
ALWAYS_INLINE void take_stretch(Boxes *boxes, Track *track, double end, float score, double slope) {
    double start = boxes->span.end;
    if (end <= start + TIME_SLACK)
        return;
    ScoreRun stretch = {start, end, score * (end - start), score, score};
    // Neither a span nor a gap may be held back without end.
    bool in_span =
        slope <= 0 || (is_empty(&boxes->span) && start - boxes->gap.start >= boxes->piece);
    if (!is_empty(&boxes->span) && (!in_span || start - boxes->span.start >= boxes->piece))
        end_span(boxes, track);
    if (in_span) {
        append(&boxes->span, &stretch);
    } else {
        append(&boxes->gap, &stretch);
        boxes->span = empty_run(end);
    }
}

static void examine(Boxes *boxes, Track *track, int64_t frame) {
    const float *score = track->raw + (frame - track->base);
    double clip_end = track->ended ? track->end : INFINITY;
    for (int i = 0; i < boxes->phase_count; i++) {
        struct BoxPhase phase = boxes->phases[i];
        double end = MIN((double)frame + phase.end, clip_end);
        double slope = (frame >= phase.behind ? score[-phase.behind] : 0) - 2.0 * *score;
        // The last frame may be short, so the filter can leave the clip within a phase.
        double leaves = clip_end - boxes->half_step;
        if (frame + phase.ahead < track->seen)
            take_stretch(boxes, track, leaves < end - TIME_SLACK ? leaves : end, *score,
                         slope + score[phase.ahead]);
        take_stretch(boxes, track, end, *score, slope);
    }
}

void boxes_advance(Boxes *boxes, Track *track) {
    // Until the clip ends, its newest frame may turn out to be short.
    int64_t limit = track->seen - (track->ended ? 0 : boxes->reach + 1);
    while (boxes->frame < limit)
        examine(boxes, track, boxes->frame++);
    if (!track->ended)
        return;
    if (!is_empty(&boxes->span))
        end_span(boxes, track);
    bool reaches_end = boxes->box.end >= track->end - TIME_SLACK;
    fill_to(track, reaches_end ? (double)track->seen : boxes->box.end, mean_score(&boxes->box));
    fill_to(track, (double)track->seen, 0);
}
