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

// A column of scores that feeds a class.
typedef struct {
    int column;
    float threshold, release; // compared as floats, so that a score of 0.3 is not above 0.3
    int lane;
    int next_of_lane, next_of_column; // index + 1, or 0
} Source;

// One class's state.
typedef struct {
    int first_source; // index + 1, or 0
    int64_t max_gap;
    double min_duration;
    int64_t cooldown;    // frames from one onset to the earliest next
    int64_t muted_until; // scores before this frame count for nothing
    Stretch run;         // above the release, but so far not above the threshold
    Stretch event;       // open, or waiting to see whether its gap is bridged
    bool announced;
} Lane;

// Of hundreds of classes few are active at a time. So a frame is compared with `wakes_above` in
// blocks, which compilers vectorise, and only the lanes that are busy take a step. A column whose
// lanes are all busy has nothing to wake, and is left out.
enum { BLOCK = 16, LANES_PER_WORD = 64 };

struct Detector {
    DetectorSetup setup;
    int width; // scores per frame
    Lane *lanes;
    Source *sources;
    float *lowest_release;      // per column; infinite if it feeds no class
    float *wakes_above;         // the same in whole blocks, but infinite while its lanes are busy
    int *first_of_column;       // index + 1 of a source, or 0
    uint64_t *busy;             // a bit per lane that has a run or an event, or a score for one
    bool is_idle;               // no lane is busy
    float least_release[BLOCK]; // of all columns, repeated
    int64_t frame;
    Detection *waiting; // in order, from `first` up to `end`
    size_t first, end, capacity;
};

// A class of several sources takes the longest of their gaps and the shortest of their durations.
static void add_source(Detector *detector, int index, ClassLink link) {
    const DetectorSetup *setup = &detector->setup;
    const Decision *decision = &setup->decisions[index];
    Lane *lane = &detector->lanes[link.label];
    int64_t max_gap = (int64_t)((decision->merge_gap + SLACK) * setup->rate / setup->hop);
    double min_duration = decision->min_duration - SLACK;
    lane->max_gap = MAX(lane->max_gap, max_gap);
    lane->min_duration = lane->first_source ? MIN(lane->min_duration, min_duration) : min_duration;
    detector->sources[index] = (Source){.column = link.source,
                                        .threshold = (float)decision->threshold,
                                        .release = (float)decision->release,
                                        .lane = link.label,
                                        .next_of_lane = lane->first_source,
                                        .next_of_column = detector->first_of_column[link.source]};
    lane->first_source = detector->first_of_column[link.source] = index + 1;
    float *lowest = &detector->lowest_release[link.source];
    *lowest = MIN(*lowest, (float)decision->release);
}

// Rounded up.
static int64_t frames_in(const Detector *detector, double seconds) {
    return (int64_t)ceil((seconds - SLACK) * detector->setup.rate / detector->setup.hop);
}

Detector *detector_create(const DetectorSetup *setup, Error *err) {
    Detector *detector = allocate(1, sizeof *detector, err);
    if (!detector)
        return NULL;
    const ClassMap *map = setup->map;
    int width = map ? map->sources.count : setup->class_count;
    int source_count = map ? (int)map->link_count : setup->class_count;
    *detector = (Detector){
        .setup = *setup,
        .width = width,
        .lanes = allocate(setup->class_count, sizeof(Lane), err),
        .sources = allocate(source_count, sizeof(Source), err),
        .lowest_release = allocate(width, sizeof(float), err),
        .wakes_above = allocate(ROUND_UP(width, BLOCK), sizeof(float), err),
        .first_of_column = allocate(width, sizeof(int), err),
        .busy = allocate(CEIL_DIV(setup->class_count, LANES_PER_WORD), sizeof(uint64_t), err),
    };
    if (!detector->lanes || !detector->sources || !detector->lowest_release ||
        !detector->wakes_above || !detector->first_of_column || !detector->busy) {
        detector_free(detector);
        return NULL;
    }
    for (int column = 0; column < width; column++)
        detector->lowest_release[column] = INFINITY;
    for (int c = 0; setup->cooldowns && c < setup->class_count; c++)
        detector->lanes[c].cooldown = frames_in(detector, setup->cooldowns[c]);
    for (int i = 0; i < source_count; i++)
        add_source(detector, i, map ? map->links[i] : (ClassLink){i, i});
    float least = INFINITY;
    for (int column = 0; column < ROUND_UP(width, BLOCK); column++) {
        detector->wakes_above[column] =
            column < width ? detector->lowest_release[column] : INFINITY;
        least = MIN(least, detector->wakes_above[column]);
    }
    for (int i = 0; i < BLOCK; i++)
        detector->least_release[i] = least;
    return detector;
}

void detector_free(Detector *detector) {
    if (!detector)
        return;
    free(detector->lanes);
    free(detector->sources);
    free(detector->lowest_release);
    free(detector->wakes_above);
    free(detector->first_of_column);
    free(detector->busy);
    free(detector->waiting);
    free(detector);
}

static double seconds(const Detector *detector, int64_t frame) {
    const DetectorSetup *setup = &detector->setup;
    return (double)(frame * setup->hop + (frame > 0 ? setup->lead : 0)) / setup->rate;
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
    if (detector->setup.lead && isfinite(duration) && lane->event.end == detector->frame)
        event.offset = duration; // the last patch reaches the clip's end
    event.offset = fmax(event.onset, fmin(event.offset, duration));
    bool counts = lane->announced ||
                  (event.offset > event.onset && event.offset - event.onset >= lane->min_duration);
    if (counts)
        lane->muted_until = lane->event.start + lane->cooldown;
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

static bool step(Detector *detector, Lane *lane, const float *scores, Error *err) {
    int64_t frame = detector->frame;
    float score = -INFINITY;
    bool holds = false, triggers = false;
    for (int i = lane->first_source; i; i = detector->sources[i - 1].next_of_lane) {
        const Source *source = &detector->sources[i - 1];
        score = MAX(score, scores[source->column]);
        holds |= scores[source->column] > source->release;
        triggers |= scores[source->column] > source->threshold;
    }
    if (!holds || frame < lane->muted_until) {
        lane->run = (Stretch){0};
        return !lane->event.count || frame - lane->event.end < lane->max_gap ||
               close_event(detector, lane, INFINITY, err);
    }
    extend(&lane->run, (Stretch){frame, frame + 1, 1, score});
    if (!triggers && !(lane->event.count && lane->event.end == frame))
        return true;
    extend(&lane->event, lane->run);
    lane->run = (Stretch){0};
    return !detector->setup.live || lane->announced || announce(detector, lane, err);
}

static bool is_quiet_block(const float *scores, const float *releases) {
    int above = 0;
    for (int i = 0; i < BLOCK; i++)
        above |= scores[i] > releases[i];
    return !above;
}

// `readable` counts the scores from this frame's on, later frames included.
static void wake_lanes(Detector *detector, const float *scores, size_t readable) {
    float *releases = detector->wakes_above;
    for (int start = 0; start < detector->width; start += BLOCK) {
        if ((size_t)start + BLOCK <= readable && is_quiet_block(scores + start, releases + start))
            continue;
        for (int column = start; column < MIN(start + BLOCK, detector->width); column++) {
            if (!(scores[column] > releases[column]))
                continue;
            releases[column] = INFINITY;
            for (int i = detector->first_of_column[column]; i;
                 i = detector->sources[i - 1].next_of_column) {
                unsigned lane = detector->sources[i - 1].lane;
                detector->busy[lane / LANES_PER_WORD] |= (uint64_t)1 << lane % LANES_PER_WORD;
            }
        }
    }
}

static void rest_lane(Detector *detector, unsigned lane) {
    detector->busy[lane / LANES_PER_WORD] &= ~((uint64_t)1 << lane % LANES_PER_WORD);
    for (int i = detector->lanes[lane].first_source; i; i = detector->sources[i - 1].next_of_lane) {
        int column = detector->sources[i - 1].column;
        detector->wakes_above[column] = detector->lowest_release[column];
    }
}

static bool push_frame(Detector *detector, const float *scores, size_t readable, Error *err) {
    int64_t earliest = detector->frame + 1; // of the onsets still to come
    wake_lanes(detector, scores, readable);
    for (int word = 0; word < CEIL_DIV(detector->setup.class_count, LANES_PER_WORD); word++)
        for (uint64_t bits = detector->busy[word]; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            Lane *lane = &detector->lanes[word * LANES_PER_WORD + bit];
            if (!step(detector, lane, scores, err))
                return false;
            const Stretch *open = lane->event.count ? &lane->event : &lane->run;
            if (open->count)
                earliest = MIN(earliest, open->start);
            else
                rest_lane(detector, word * LANES_PER_WORD + bit);
        }
    detector->is_idle = earliest > detector->frame;
    detector->frame++;
    return detector->first == detector->end || release(detector, seconds(detector, earliest), err);
}

// How many of the scores come before the first that could wake a lane.
static size_t count_quiet(const Detector *detector, const float *scores, size_t count) {
    size_t quiet = 0;
    while (quiet + BLOCK <= count && is_quiet_block(scores + quiet, detector->least_release))
        quiet += BLOCK;
    while (quiet < count && scores[quiet] <= detector->least_release[0])
        quiet++;
    return quiet;
}

bool detector_push(Detector *detector, const float *scores, int frame_count, Error *err) {
    size_t width = detector->width, count = frame_count * width;
    for (size_t at = 0; at < count; at += width) {
        if (detector->is_idle) {
            size_t frames = count_quiet(detector, scores + at, count - at) / width;
            detector->frame += (int64_t)frames;
            at += frames * width;
        }
        if (at < count && !push_frame(detector, scores + at, count - at, err))
            return false;
    }
    return true;
}

bool detector_break(Detector *detector, double position, Error *err) {
    for (int c = 0; c < detector->setup.class_count; c++) {
        Lane *lane = &detector->lanes[c];
        if (!lane->announced)
            continue;
        if (!close_event(detector, lane, INFINITY, err))
            return false;
        lane->run = (Stretch){0};
        lane->muted_until = MAX(lane->muted_until, frames_in(detector, position) + 1);
    }
    return true;
}

bool detector_end_clip(Detector *detector, double duration, Error *err) {
    bool ok = true;
    for (int c = 0; ok && c < detector->setup.class_count; c++) {
        Lane *lane = &detector->lanes[c];
        lane->run = (Stretch){0};
        ok = !lane->event.count || close_event(detector, lane, duration, err);
        lane->muted_until = 0;
    }
    detector->frame = 0;
    return ok && release(detector, INFINITY, err);
}
