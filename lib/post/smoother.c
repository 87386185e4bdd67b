#include "post/smoother.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "post/boxes.h"
#include "post/median.h"
#include "post/peak_hold.h"

static const double MIN_SHARE = 1e-5; // of a frame: less is the rounding of a duration

typedef struct {
    Smoothing settings;
    Track track;
    float *tags; // per frame, laid out like the track
    float tag;   // of the frames to come
    SlidingMedian *median;
    int before, after; // the median's window around its frame
    int64_t fed;       // the next frame for the median; it starts at -before
    Boxes boxes;
    float peak; // of a hold
} ClassState;

struct Smoother {
    ClassState *states;
    int class_count;
    double period;
    bool needs_tags, has_tags;
    int history;          // frames to keep before the first that is not taken
    int parts;            // frames out per frame in
    int64_t taken, total; // frames out; the total is known once the clip has ended
    float *memory;        // [class][raw, tags, smooth of `parts` rows][capacity]
    int64_t capacity;
};

static void start_clip(Smoother *smoother) {
    smoother->taken = 0;
    smoother->total = INT64_MAX;
    smoother->has_tags = false;
    for (ClassState *state = smoother->states; state < smoother->states + smoother->class_count;
         state++) {
        state->track = (Track){.raw = state->track.raw, .smooth = state->track.smooth, .parts = 1};
        state->fed = -state->before;
        state->peak = 0;
        if (state->settings.method == SMOOTH_BOXES) {
            state->boxes = boxes_start(&state->settings, smoother->period);
            state->track.parts = smoother->parts;
        }
    }
}

static bool prepare_class(Smoother *smoother, ClassState *state, Error *err) {
    const Smoothing *settings = &state->settings;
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
    state->before = (int)frames / 2;
    state->after = ((int)frames - 1) / 2;
    state->median = median_create((int)frames, err);
    return state->median;
}

Smoother *smoother_create(const ClassSettings *classes, int class_count, double period,
                          Error *err) {
    Smoother *smoother = allocate(1, sizeof *smoother + class_count * sizeof(ClassState), err);
    if (!smoother)
        return NULL;
    *smoother = (Smoother){(ClassState *)(smoother + 1), class_count, .period = period, .parts = 1};
    bool ok = true;
    for (int c = 0; ok && c < class_count; c++) {
        smoother->states[c].settings = classes[c].smoothing;
        ok = prepare_class(smoother, &smoother->states[c], err);
    }
    if (!ok) {
        smoother_free(smoother);
        return NULL;
    }
    start_clip(smoother);
    return smoother;
}

void smoother_subdivide(Smoother *smoother, int parts) {
    smoother->parts = parts;
    start_clip(smoother);
}

void smoother_free(Smoother *smoother) {
    if (!smoother)
        return;
    for (int c = 0; c < smoother->class_count; c++)
        free(smoother->states[c].median);
    free(smoother->memory);
    free(smoother);
}

double smoother_look_ahead(const Smoother *smoother) {
    double frames = 0;
    for (int c = 0; c < smoother->class_count; c++) {
        const ClassState *state = &smoother->states[c];
        frames =
            fmax(frames, state->after + state->boxes.reach + BOX_PIECES_HELD * state->boxes.piece);
    }
    return frames * smoother->period;
}

// Mirrors a frame into 0 .. count - 1, with the edge frames repeated.
static int64_t mirror(int64_t frame, int64_t count) {
    if (frame >= 0 && frame < count)
        return frame;
    frame = (frame < 0 ? -1 - frame : frame) % (2 * count);
    return frame < count ? frame : 2 * count - 1 - frame;
}

static void advance_median(ClassState *state) {
    Track *track = &state->track;
    if (track->seen < (track->ended ? 1 : state->before))
        return;
    for (int64_t end = track->seen + (track->ended ? state->after : 0); state->fed < end;
         state->fed++) {
        float median =
            median_push(state->median, track->raw[mirror(state->fed, track->seen) - track->base]);
        if (state->fed >= state->after)
            track->smooth[track->done++ - track->base] = median;
    }
}

static void advance(ClassState *state) {
    Track *track = &state->track;
    if (state->median) {
        advance_median(state);
    } else if (state->settings.method == SMOOTH_BOXES) {
        boxes_advance(&state->boxes, track);
    } else {
        const float *from = state->settings.method == SMOOTH_WHOLE ? state->tags : track->raw;
        const int64_t first = track->done;
        for (; track->done < track->seen; track->done++)
            track->smooth[track->done - track->base] = from[track->done - track->base];
        if (state->settings.method == SMOOTH_HOLD && track->done > first)
            hold_peaks(track->smooth + (first - track->base), track->done - first, 1,
                       &(float){(float)state->settings.box_ratio}, &state->peak);
    }
}

// Drops the frames that nothing needs any more, and leaves at least half of the memory free.
static bool make_room(Smoother *smoother, int frame_count, Error *err) {
    const Track first = smoother->states->track;
    if (first.seen + frame_count - first.base <= smoother->capacity)
        return true;
    int64_t base = MAX(0, smoother->taken / smoother->parts - smoother->history);
    int64_t kept = first.seen - base, dropped = base - first.base, rows = 2 + smoother->parts;
    int64_t capacity = MAX(smoother->capacity, 2 * (kept + frame_count));
    float *memory = capacity > smoother->capacity
                        ? allocate(rows * capacity * smoother->class_count, sizeof *memory, err)
                        : smoother->memory;
    if (!memory)
        return false;
    for (int c = 0; c < smoother->class_count; c++) {
        ClassState *state = &smoother->states[c];
        Track *track = &state->track;
        float *raw = memory + rows * c * capacity, *tags = raw + capacity,
              *smooth = tags + capacity;
        if (kept) {
            memmove(raw, track->raw + dropped, kept * sizeof *raw);
            memmove(tags, state->tags + dropped, kept * sizeof *tags);
            memmove(smooth, track->smooth + dropped * track->parts,
                    kept * track->parts * sizeof *smooth);
        }
        track->base = base;
        track->raw = raw;
        track->smooth = smooth;
        state->tags = tags;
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
        smoother->states[c].tag = tags[c];
}

bool smoother_push(Smoother *smoother, const float *scores, int frame_count, Error *err) {
    if (frame_count == 0)
        return true;
    if (smoother->needs_tags && !smoother->has_tags)
        return FAIL(err, "no tags, which gating and whole-clip events need");
    if (!make_room(smoother, frame_count, err))
        return false;
    for (int c = 0; c < smoother->class_count; c++) {
        ClassState *state = &smoother->states[c];
        int64_t at = state->track.seen - state->track.base;
        for (int f = 0; f < frame_count; f++) {
            state->track.raw[at + f] = scores[(size_t)f * smoother->class_count + c];
            state->tags[at + f] = state->tag;
        }
        state->track.seen += frame_count;
        advance(state);
    }
    return true;
}

int64_t smoother_end_clip(Smoother *smoother, double last_share) {
    int64_t seen = smoother->states->track.seen;
    if (!(last_share > MIN_SHARE && last_share < 1 - MIN_SHARE))
        last_share = 1;
    for (int c = 0; c < smoother->class_count && seen; c++) {
        smoother->states[c].track.ended = true;
        smoother->states[c].track.end = (double)(seen - 1) + last_share;
        advance(&smoother->states[c]);
    }
    int64_t last_parts = (int64_t)ceil((last_share - MIN_SHARE) * smoother->parts);
    int64_t total = smoother->total = seen ? (seen - 1) * smoother->parts + last_parts : 0;
    if (smoother->taken == total)
        start_clip(smoother);
    return total;
}

// Writes one class's column of `count` frames, from the first that is not taken.
static void take_class(const Smoother *smoother, const ClassState *state, float *column,
                       int count) {
    const Track *track = &state->track;
    const size_t width = smoother->class_count, parts = smoother->parts;
    const size_t first = smoother->taken - track->base * parts;
    float gate = state->settings.tag_gate > 0 ? (float)state->settings.tag_gate : -INFINITY;
    if (parts == 1) { // the usual case, without a division per value
        for (size_t f = 0; f < (size_t)count; f++)
            column[f * width] = state->tags[first + f] >= gate ? track->smooth[first + f] : 0;
        return;
    }
    for (size_t f = 0; f < (size_t)count; f++) {
        size_t frame = (first + f) / parts, at = track->parts > 1 ? first + f : frame;
        column[f * width] = state->tags[frame] >= gate ? track->smooth[at] : 0;
    }
}

int smoother_take(Smoother *smoother, float *scores, int max_frames) {
    int64_t ready = smoother->total;
    for (int c = 0; c < smoother->class_count; c++) {
        const Track *track = &smoother->states[c].track;
        ready = MIN(ready, track->done * (smoother->parts / track->parts));
    }
    int count = (int)MIN(max_frames, ready - smoother->taken);
    for (int c = 0; c < smoother->class_count; c++)
        take_class(smoother, &smoother->states[c], scores + c, count);
    smoother->taken += count;
    if (smoother->taken == smoother->total)
        start_clip(smoother);
    return count;
}

int smooth_raw_clip(Smoother *smoother, const RawClip *clip, float *smooth, Error *err) {
    enum { BLOCK_FRAMES = 1024 };
    const TagWindow *windows = clip->windows;
    size_t width = smoother->class_count;
    int taken = 0;
    start_clip(smoother);
    for (int at = 0, window = 0, end; at < clip->frame_count; at = end) {
        for (; window < clip->window_count && windows[window].first_frame <= at; window++)
            smoother_set_tags(smoother, windows[window].tags);
        end = at + MIN(BLOCK_FRAMES, clip->frame_count - at);
        if (window < clip->window_count)
            end = MIN(end, windows[window].first_frame);
        if (!smoother_push(smoother, clip->scores + at * width, end - at, err))
            return -1;
        taken += smoother_take(smoother, smooth + taken * width, INT_MAX);
    }
    smoother_end_clip(smoother, clip->last_share);
    return taken + smoother_take(smoother, smooth + taken * width, INT_MAX);
}
