#include "evaluate/replay.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "post/detector.h"
#include "post/smoother.h"

// [rows][count] from [rows][width]
static float *copy_columns(const float *values, size_t rows, int width, int first, int count,
                           Error *err) {
    float *copy = allocate(rows * count, sizeof *copy, err);
    for (int c = 0; copy && c < count; c++)
        for (size_t row = 0; row < rows; row++)
            copy[row * count + c] = values[row * width + first + c];
    return copy;
}

static bool copy_clip(const ClipScores *from, int width, int first, int count, ClipScores *to,
                      Error *err) {
    size_t edge_count = (size_t)from->frame_count + 1;
    to->duration = from->duration;
    to->frame_count = from->frame_count;
    to->window_count = from->window_count;
    if (!(to->values = copy_columns(from->values, from->frame_count, width, first, count, err)) ||
        !(to->tags = copy_columns(from->tags, from->window_count, width, first, count, err)) ||
        (from->edges && !(to->edges = allocate(edge_count, sizeof *to->edges, err))))
        return false;
    if (from->edges)
        memcpy(to->edges, from->edges, edge_count * sizeof *to->edges);
    return true;
}

static bool smooth_in_place(Smoother *smoother, ClipScores *clip, const int *window_starts,
                            int width, Error *err) {
    TagWindow *windows = allocate(clip->window_count, sizeof *windows, err);
    for (int i = 0; windows && i < clip->window_count; i++)
        windows[i] = (TagWindow){window_starts[i], clip->tags + (size_t)i * width};
    bool ok = windows && smooth_clip(smoother, clip->values, clip->frame_count, windows,
                                     clip->window_count, clip->values, err);
    free(windows);
    return ok;
}

bool replay_smoothing(const Posteriors *posteriors, int first, int count,
                      const ClassSettings *settings, Posteriors *smooth, Error *err) {
    const Header *header = &posteriors->header;
    *smooth = (Posteriors){.header = {.kind = KIND_POSTERIOR,
                                      .width = count,
                                      .hop = header->hop,
                                      .rate = header->rate,
                                      .lead = header->lead}};
    Smoother *smoother = smoother_create(settings, count, frame_period(header), err);
    bool ok = smoother && (smooth->header.decisions = allocate(count, sizeof(Decision), err));
    for (int c = 0; ok && c < count; c++)
        smooth->header.decisions[c] = settings[c].decision;
    for (int i = 0; ok && i < posteriors->names.count; i++) {
        const ClipScores *from = &posteriors->clips[i];
        ClipScores *to = posteriors_add_clip(smooth, posteriors->names.items[i], err);
        ok = to && copy_clip(from, header->width, first, count, to, err) &&
             (smooth_in_place(smoother, to, from->window_starts, count, err) ||
              FAIL_IN(err, "%s", posteriors->names.items[i]));
    }
    smoother_free(smoother);
    return ok;
}

typedef struct {
    const Posteriors *posteriors;
    EventSet *detections;
    int clip;
} Collector;

// The detector counts in even frames, which a score file need not have.
static double true_time(const Header *header, const ClipScores *clip, double time) {
    return clip->edges ? clip->edges[llround(time / frame_period(header))] : time;
}

static bool collect(void *context, const Detection *detection, Error *err) {
    const Collector *c = context;
    const Header *header = &c->posteriors->header;
    const ClipScores *clip = &c->posteriors->clips[c->clip];
    Span span = {true_time(header, clip, detection->onset),
                 true_time(header, clip, detection->offset)};
    return track_add(&c->detections->tracks[detection->label], c->clip, span, err);
}

static Detector *create_detector(const Header *header, Collector *collector, Error *err) {
    Decision *decisions = allocate(header->width, sizeof *decisions, err);
    if (!decisions)
        return NULL;
    for (int c = 0; c < header->width; c++)
        decisions[c] = header->decisions ? header->decisions[c] : class_settings_default().decision;
    DetectorSetup setup = {decisions,    header->width,   header->hop,
                           header->rate, .sink = collect, collector};
    Detector *detector = detector_create(&setup, err);
    free(decisions);
    return detector;
}

bool replay_decisions(const Posteriors *posteriors, EventSet *detections, Error *err) {
    Collector collector = {posteriors, detections, 0};
    Detector *detector = create_detector(&posteriors->header, &collector, err);
    for (int c = 0; c < detections->class_count; c++)
        track_clear(&detections->tracks[c]);
    bool ok = detector;
    for (; ok && collector.clip < posteriors->names.count; collector.clip++) {
        const ClipScores *clip = &posteriors->clips[collector.clip];
        ok = detector_push(detector, clip->values, clip->frame_count, err) &&
             detector_end_clip(detector, clip->edges ? INFINITY : clip->duration, err);
    }
    detector_free(detector);
    return ok;
}
