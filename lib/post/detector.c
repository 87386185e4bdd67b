#include "post/detector.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

static const double SLACK = 1e-9; // seconds: lengths that are whole frames count as such

// Frames from `start` up to `end`, of which `count` were above the release.
typedef struct {
    int64_t start, end, count;
    double sum;
} Stretch;

typedef struct {
    float threshold, release; // compared as floats, so that a score of 0.3 is not above 0.3
    int64_t max_gap;
    double min_duration;
    Stretch run;   // above the release, but so far not above the threshold
    Stretch event; // open, or waiting to see whether its gap is bridged
    bool announced;
} Lane;

struct Detector {
    DetectorSetup setup;
    Lane *lanes;
    int64_t frame;
    Detection *waiting; // in order, from `first` up to `end`
    size_t first, end, capacity;
};

Detector *detector_create(const DetectorSetup *setup, Error *err) {
    Detector *detector = allocate(1, sizeof *detector + setup->class_count * sizeof(Lane), err);
    if (!detector)
        return NULL;
    *detector = (Detector){.setup = *setup, .lanes = (Lane *)(detector + 1)};
    for (int c = 0; c < setup->class_count; c++) {
        const Decision *decision = &setup->decisions[c];
        detector->lanes[c] = (Lane){
            .threshold = (float)decision->threshold,
            .release = (float)decision->release,
            .max_gap = (int64_t)((decision->merge_gap + SLACK) * setup->rate / setup->hop),
            .min_duration = decision->min_duration - SLACK,
        };
    }
    return detector;
}

void detector_free(Detector *detector) {
    if (detector)
        free(detector->waiting);
    free(detector);
}

static double seconds(const Detector *detector, int64_t frame) {
    return (double)(frame * detector->setup.hop) / detector->setup.rate;
}

static Detection detection_of(const Detector *detector, const Lane *lane) {
    return (Detection){.onset = seconds(detector, lane->event.start),
                       .offset = seconds(detector, lane->event.end),
                       .label = (int)(lane - detector->lanes),
                       .confidence = (float)(lane->event.sum / (double)lane->event.count)};
}

static bool enqueue(Detector *detector, Detection event, Error *err) {
    if (detector->first > detector->end / 2) {
        detector->end -= detector->first;
        memmove(detector->waiting, detector->waiting + detector->first,
                detector->end * sizeof event);
        detector->first = 0;
    }
    if (!RESERVE(detector->waiting, detector->capacity, detector->end + 1, err))
        return false;
    Detection *at = detector->waiting + detector->end++;
    for (; at > detector->waiting + detector->first &&
           (at[-1].onset > event.onset ||
            (at[-1].onset == event.onset && at[-1].label > event.label));
         at--)
        *at = at[-1];
    *at = event;
    return true;
}

// Hands on the waiting events that start before `limit`.
static bool release(Detector *detector, double limit, Error *err) {
    while (detector->first < detector->end &&
           (detector->waiting[detector->first].onset < limit ||
            detector->end - detector->first > MAX_WAITING_EVENTS))
        if (!detector->setup.sink(detector->setup.context, &detector->waiting[detector->first++],
                                  err))
            return false;
    return true;
}

static bool close_event(Detector *detector, Lane *lane, double duration, Error *err) {
    Detection event = detection_of(detector, lane);
    event.offset = fmax(event.onset, fmin(event.offset, duration));
    bool counts = lane->announced ||
                  (event.offset > event.onset && event.offset - event.onset >= lane->min_duration);
    lane->event = (Stretch){0};
    lane->announced = false;
    if (!counts)
        return true;
    return detector->setup.live ? detector->setup.sink(detector->setup.context, &event, err)
                                : enqueue(detector, event, err);
}

static void extend(Stretch *stretch, Stretch more) {
    *stretch = (Stretch){stretch->count ? stretch->start : more.start, more.end,
                         stretch->count + more.count, stretch->sum + more.sum};
}

static bool announce(Detector *detector, Lane *lane, Error *err) {
    Detection event = detection_of(detector, lane);
    event.open = true;
    lane->announced = event.offset - event.onset >= lane->min_duration;
    return !lane->announced || detector->setup.sink(detector->setup.context, &event, err);
}

static bool step(Detector *detector, Lane *lane, float score, Error *err) {
    int64_t frame = detector->frame;
    if (score <= lane->release) {
        lane->run = (Stretch){0};
        return !lane->event.count || frame - lane->event.end < lane->max_gap ||
               close_event(detector, lane, INFINITY, err);
    }
    extend(&lane->run, (Stretch){frame, frame + 1, 1, score});
    if (score <= lane->threshold && !(lane->event.count && lane->event.end == frame))
        return true;
    extend(&lane->event, lane->run);
    lane->run = (Stretch){0};
    return !detector->setup.live || lane->announced || announce(detector, lane, err);
}

bool detector_push(Detector *detector, const float *scores, int frame_count, Error *err) {
    Lane *end = detector->lanes + detector->setup.class_count;
    for (int f = 0; f < frame_count; f++) {
        int64_t earliest = detector->frame + 1; // of the onsets still to come
        for (Lane *lane = detector->lanes; lane < end; lane++, scores++) {
            if (*scores <= lane->release && !(lane->event.count | lane->run.count))
                continue;
            if (!step(detector, lane, *scores, err))
                return false;
            const Stretch *open = lane->event.count ? &lane->event : &lane->run;
            if (open->count)
                earliest = MIN(earliest, open->start);
        }
        detector->frame++;
        if (detector->first < detector->end && !release(detector, seconds(detector, earliest), err))
            return false;
    }
    return true;
}

bool detector_end_clip(Detector *detector, double duration, Error *err) {
    detector->frame = 0;
    for (int c = 0; c < detector->setup.class_count; c++) {
        Lane *lane = &detector->lanes[c];
        lane->run = (Stretch){0};
        if (lane->event.count && !close_event(detector, lane, duration, err))
            return false;
    }
    return release(detector, INFINITY, err);
}
