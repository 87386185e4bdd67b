#include "evaluate/replay.h"

#include <limits.h>
#include <math.h>

#include "base/memory.h"
#include "post/detector.h"
#include "post/smoother.h"
#include "post/subdivide.h"

// [rows][count] from [rows][width]
static float *copy_columns(const float *values, size_t rows, int width, int first, int count,
                           Error *err) {
    float *copy = allocate(rows * count, sizeof *copy, err);
    for (int c = 0; copy && c < count; c++)
        for (size_t row = 0; row < rows; row++)
            copy[row * count + c] = values[row * width + first + c];
    return copy;
}

typedef struct {
    const Header *header; // of the raw scores
    Smoother *smoother;
    int first, count; // the classes
    int parts;        // frames out per frame in
} Replay;

// A score file's frames are cut into parts of the usual length.
static bool subdivide_edges(const Replay *replay, const ClipScores *from, ClipScores *to,
                            Error *err) {
    double step = frame_period(replay->header) / replay->parts;
    to->edges = allocate((size_t)to->frame_count + 1, sizeof *to->edges, err);
    if (!to->edges)
        return false;
    for (int i = 0; i < to->frame_count; i++) {
        const double *edge = &from->edges[i / replay->parts];
        to->edges[i] = fmin(edge[0] + i % replay->parts * step, edge[1]);
    }
    to->edges[to->frame_count] = from->edges[from->frame_count];
    return true;
}

static double last_share_of(const Header *header, const ClipScores *clip) {
    if (!clip->edges || !clip->frame_count)
        return last_frame_share(header, clip->frame_count, clip->duration);
    return (clip->duration - clip->edges[clip->frame_count - 1]) / frame_period(header);
}

static bool replay_clip(const Replay *replay, const ClipScores *from, ClipScores *to, Error *err) {
    const int width = replay->header->width, first = replay->first, count = replay->count;
    if (from->frame_count >= INT_MAX / replay->parts)
        return FAIL(err, "too many frames");
    float *raw = copy_columns(from->values, from->frame_count, width, first, count, err);
    TagWindow *windows = allocate(from->window_count, sizeof *windows, err);
    to->duration = from->duration;
    to->window_count = from->window_count;
    to->tags = copy_columns(from->tags, from->window_count, width, first, count, err);
    to->values = allocate((size_t)from->frame_count * replay->parts, count * sizeof(float), err);
    bool ok = false;
    if (!raw || !windows || !to->tags || !to->values)
        goto done;
    for (int i = 0; i < from->window_count; i++)
        windows[i] = (TagWindow){from->window_starts[i], to->tags + (size_t)i * count};
    RawClip clip = {raw, from->frame_count, windows, from->window_count,
                    last_share_of(replay->header, from)};
    to->frame_count = smooth_raw_clip(replay->smoother, &clip, to->values, err);
    ok = to->frame_count >= 0 && (!from->edges || subdivide_edges(replay, from, to, err));
done:
    free(raw);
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
    smooth->header.decisions = allocate(count, sizeof(Decision), err);
    if (!smooth->header.decisions)
        return false;
    for (int c = 0; c < count; c++)
        smooth->header.decisions[c] = settings[c].decision;
    Replay replay = {header, smoother_create(settings, count, frame_period(header), err), first,
                     count, subdivide_frames(&smooth->header, settings)};
    if (!replay.smoother)
        return false;
    smoother_subdivide(replay.smoother, replay.parts);
    bool ok = posteriors_borrow_clips(smooth, posteriors, err);
    for (int i = 0; ok && i < posteriors->names.count; i++)
        ok = replay_clip(&replay, &posteriors->clips[i], &smooth->clips[i], err) ||
             FAIL_IN(err, "%s", posteriors->names.items[i]);
    smoother_free(replay.smoother);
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
    DetectorSetup setup = {decisions,       header->width,        header->hop,         header->rate,
                           .sink = collect, .context = collector, .lead = header->lead};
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
