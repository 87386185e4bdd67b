#include "post/smoother.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "post/boxes.h"
#include "post/median.h"

typedef struct {
    Smoothing settings;
    Track track;
    float *tags; // per frame, laid out like the track
    float tag;   // of the frames to come
    SlidingMedian *median;
    int before, after; // the median's window around its frame
    int64_t fed;       // the next frame for the median; it starts at -before
    Boxes boxes;
} Lane;

struct Smoother {
    Lane *lanes;
    int class_count;
    double period;
    bool needs_tags, has_tags;
    int history; // frames to keep before the first that is not taken
    int64_t taken;
    float *memory; // [class][raw, smooth, tags][capacity]
    int64_t capacity;
};

static void start_clip(Smoother *smoother) {
    smoother->taken = 0;
    smoother->has_tags = false;
    for (Lane *lane = smoother->lanes; lane < smoother->lanes + smoother->class_count; lane++) {
        lane->track = (Track){.raw = lane->track.raw, .smooth = lane->track.smooth};
        lane->fed = -lane->before;
        if (lane->settings.method == SMOOTH_BOXES)
            lane->boxes = boxes_start(&lane->settings, smoother->period);
    }
}

static bool prepare_lane(Smoother *smoother, Lane *lane, Error *err) {
    const Smoothing *settings = &lane->settings;
    smoother->needs_tags |= settings->tag_gate > 0 || settings->method == SMOOTH_WHOLE;
    if (settings->method != SMOOTH_MEDIAN && settings->method != SMOOTH_BOXES)
        return true;
    double frames = floor(settings->length / smoother->period + 0.5 + 1e-9);
    if (frames > MAX_MEDIAN_FRAMES)
        return FAIL(err, "a length of %g s is more than the limit of %d frames", settings->length,
                    MAX_MEDIAN_FRAMES);
    if (settings->method == SMOOTH_BOXES) {
        smoother->history = MAX(smoother->history, (int)frames / 2 + 2);
        return settings->length <= BOX_PIECE_SECONDS ||
               FAIL(err, "a step filter of %g s is longer than the limit of %d s", settings->length,
                    BOX_PIECE_SECONDS);
    }
    if (frames <= 1)
        return true;
    lane->before = (int)frames / 2;
    lane->after = ((int)frames - 1) / 2;
    lane->median = median_create((int)frames, err);
    return lane->median;
}

Smoother *smoother_create(const ClassSettings *classes, int class_count, double period,
                          Error *err) {
    Smoother *smoother = allocate(1, sizeof *smoother + class_count * sizeof(Lane), err);
    if (!smoother)
        return NULL;
    *smoother = (Smoother){(Lane *)(smoother + 1), class_count, .period = period};
    bool ok = true;
    for (int c = 0; ok && c < class_count; c++) {
        smoother->lanes[c].settings = classes[c].smoothing;
        ok = prepare_lane(smoother, &smoother->lanes[c], err);
    }
    if (!ok) {
        smoother_free(smoother);
        return NULL;
    }
    start_clip(smoother);
    return smoother;
}

void smoother_free(Smoother *smoother) {
    if (!smoother)
        return;
    for (int c = 0; c < smoother->class_count; c++)
        free(smoother->lanes[c].median);
    free(smoother->memory);
    free(smoother);
}

double smoother_look_ahead(const Smoother *smoother) {
    int64_t frames = 0;
    for (const Lane *lane = smoother->lanes; lane < smoother->lanes + smoother->class_count; lane++)
        frames = MAX(frames, lane->after + lane->boxes.reach + BOX_PIECES_HELD * lane->boxes.piece);
    return (double)frames * smoother->period;
}

// Mirrors a frame into 0 .. count - 1, with the edge frames repeated.
static int64_t mirror(int64_t frame, int64_t count) {
    if (frame >= 0 && frame < count)
        return frame;
    frame = (frame < 0 ? -1 - frame : frame) % (2 * count);
    return frame < count ? frame : 2 * count - 1 - frame;
}

static void advance_median(Lane *lane) {
    Track *track = &lane->track;
    if (track->seen < (track->ended ? 1 : lane->before))
        return;
    for (int64_t end = track->seen + (track->ended ? lane->after : 0); lane->fed < end;
         lane->fed++) {
        float median =
            median_push(lane->median, track->raw[mirror(lane->fed, track->seen) - track->base]);
        if (lane->fed >= lane->after)
            track->smooth[track->done++ - track->base] = median;
    }
}

static void advance(Lane *lane) {
    Track *track = &lane->track;
    if (lane->median) {
        advance_median(lane);
    } else if (lane->settings.method == SMOOTH_BOXES) {
        boxes_advance(&lane->boxes, track);
    } else {
        const float *from = lane->settings.method == SMOOTH_WHOLE ? lane->tags : track->raw;
        for (; track->done < track->seen; track->done++)
            track->smooth[track->done - track->base] = from[track->done - track->base];
    }
}

// Drops the frames that nothing needs any more, and leaves at least half of the memory free.
static bool make_room(Smoother *smoother, int frame_count, Error *err) {
    const Track first = smoother->lanes->track;
    if (first.seen + frame_count - first.base <= smoother->capacity)
        return true;
    int64_t base = MAX(0, smoother->taken - smoother->history), kept = first.seen - base;
    int64_t capacity = MAX(smoother->capacity, 2 * (kept + frame_count));
    float *memory = capacity > smoother->capacity
                        ? allocate(3 * capacity * smoother->class_count, sizeof *memory, err)
                        : smoother->memory;
    if (!memory)
        return false;
    for (int64_t row = 0; kept && row < 3 * smoother->class_count; row++)
        memmove(memory + row * capacity,
                smoother->memory + row * smoother->capacity + (base - first.base),
                kept * sizeof *memory);
    for (int c = 0; c < smoother->class_count; c++) {
        Lane *lane = &smoother->lanes[c];
        lane->track.base = base;
        lane->track.raw = memory + 3 * c * capacity;
        lane->track.smooth = lane->track.raw + capacity;
        lane->tags = lane->track.smooth + capacity;
    }
    if (memory != smoother->memory)
        free(smoother->memory);
    smoother->memory = memory;
    smoother->capacity = capacity;
    return true;
}

void smoother_set_tags(Smoother *smoother, const float *tags) {
    smoother->has_tags = true;
    for (int c = 0; c < smoother->class_count; c++)
        smoother->lanes[c].tag = tags[c];
}

bool smoother_push(Smoother *smoother, const float *scores, int frame_count, Error *err) {
    if (frame_count == 0)
        return true;
    if (smoother->needs_tags && !smoother->has_tags)
        return FAIL(err, "no tags, which gating and whole-clip events need");
    if (!make_room(smoother, frame_count, err))
        return false;
    for (int c = 0; c < smoother->class_count; c++) {
        Lane *lane = &smoother->lanes[c];
        int64_t at = lane->track.seen - lane->track.base;
        for (int f = 0; f < frame_count; f++) {
            lane->track.raw[at + f] = scores[(size_t)f * smoother->class_count + c];
            lane->tags[at + f] = lane->tag;
        }
        lane->track.seen += frame_count;
        advance(lane);
    }
    return true;
}

void smoother_end_clip(Smoother *smoother) {
    for (int c = 0; c < smoother->class_count && smoother->lanes->track.seen; c++) {
        smoother->lanes[c].track.ended = true;
        advance(&smoother->lanes[c]);
    }
    if (smoother->taken == smoother->lanes->track.seen)
        start_clip(smoother);
}

int smoother_take(Smoother *smoother, float *scores, int max_frames) {
    int count = max_frames;
    for (int c = 0; c < smoother->class_count; c++)
        count = (int)MIN(count, smoother->lanes[c].track.done - smoother->taken);
    for (int c = 0; c < smoother->class_count; c++) {
        const Lane *lane = &smoother->lanes[c];
        int64_t at = smoother->taken - lane->track.base;
        float gate = lane->settings.tag_gate > 0 ? (float)lane->settings.tag_gate : -INFINITY;
        for (int f = 0; f < count; f++)
            scores[(size_t)f * smoother->class_count + c] =
                lane->tags[at + f] >= gate ? lane->track.smooth[at + f] : 0;
    }
    smoother->taken += count;
    if (smoother->lanes->track.ended && smoother->taken == smoother->lanes->track.seen)
        start_clip(smoother);
    return count;
}

bool smooth_clip(Smoother *smoother, const float *scores, int frame_count, const TagWindow *windows,
                 int window_count, float *smooth, Error *err) {
    enum { BLOCK_FRAMES = 1024 };
    size_t width = smoother->class_count;
    int taken = 0;
    start_clip(smoother);
    for (int at = 0, window = 0, end; at < frame_count; at = end) {
        for (; window < window_count && windows[window].first_frame <= at; window++)
            smoother_set_tags(smoother, windows[window].tags);
        end = at + MIN(BLOCK_FRAMES, frame_count - at);
        if (window < window_count)
            end = MIN(end, windows[window].first_frame);
        if (!smoother_push(smoother, scores + at * width, end - at, err))
            return false;
        taken += smoother_take(smoother, smooth + taken * width, frame_count - taken);
    }
    smoother_end_clip(smoother);
    smoother_take(smoother, smooth + taken * width, frame_count - taken);
    return true;
}
