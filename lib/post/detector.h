// Turns scores into events, as the frames arrive. One detector serves clip after clip.
#pragma once

#include "labels/class_map.h"
#include "stream/profile.h"

typedef struct {
    double onset, offset; // seconds
    int label;
    float confidence; // the mean score, without that of bridged gaps
    bool open;        // only its onset is known yet
} Detection;

typedef bool DetectionSink(void *context, const Detection *detection, Error *err);

// Events come by onset and then class, unless more than this many would wait for one that is open.
enum { MAX_WAITING_EVENTS = 1 << 16 };
enum { MAX_COOLDOWN_SECONDS = 1000000 };

typedef struct {
    const Decision *decisions; // per class, or per link of the map; copied
    int class_count;
    int hop, rate;
    bool live; // each event comes twice, in no order: open once it is sure, and once it has ended
    DetectionSink *sink;
    void *context;
    int lead; // as in the stream's Header
    // If set, frames have a score per source of the map, and events are of its classes. A class is
    // active while any of its sources is, and its score is their highest.
    const ClassMap *map;
    // Seconds per class, or NULL. After an onset, the class's next event starts no sooner.
    const double *cooldowns;
} DetectorSetup;

typedef struct Detector Detector;

Detector *detector_create(const DetectorSetup *setup, Error *err);
void detector_free(Detector *detector);

// Scores are [frame][class]. For a clip in memory, push it whole and end it.
bool detector_push(Detector *detector, const float *scores, int frame_count, Error *err);
// A live source has stalled at `position` seconds. Closes the events that were announced, and keeps
// the frames up to there that are still on their way from opening them again.
bool detector_break(Detector *detector, double position, Error *err);
// Closes the open events, no later than `duration`.
bool detector_end_clip(Detector *detector, double duration, Error *err);
