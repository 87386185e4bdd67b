#include "review/previews.h"

#include <math.h>
#include <string.h>

#include "audio/logmel.h"
#include "audio/samples.h"
#include "base/memory.h"

// In base64 a picture takes 4 kB, 1 kB or 256 bytes, which keeps them all to about 30 MB for up
// to 100,000 events.
enum { ALWAYS_LARGE = 1000, MAX_LARGE = 7000, MAX_MEDIUM = 25000, MAX_PICTURES = 200000 };
static const float MIN_RANGE_DB = 30, MAX_RANGE_DB = 60, MAX_GAIN = 100;

// One thread's.
typedef struct {
    FrontEnd front_end;
    LogMel *logmel;
    Samples samples;
} Scratch;

typedef struct {
    Preview *previews;
    Scratch *scratch;
} Maker;

// Spectra are taken at the recording's own rate, since resampling would cost more than they do.
static bool prepare_front_end(Scratch *scratch, int rate, Error *err) {
    FrontEnd *front_end = &scratch->front_end;
    if (scratch->logmel && front_end->rate == rate)
        return true;
    const int fft = 1 << (int)lround(log2(0.032 * rate));
    *front_end = (FrontEnd){.rate = rate,
                            .fft = fft,
                            .hop = fft,
                            .window = WINDOW_HANN,
                            .bands = PICTURE_ROWS,
                            .high_hz = MIN(rate, PREVIEW_RATE) / 2.0,
                            .power = 2,
                            .floor_db = -100,
                            .ceiling_db = 200};
    logmel_free(scratch->logmel);
    scratch->logmel = logmel_create(front_end, err);
    return scratch->logmel;
}

// Fills cells [columns][rows] with their highest level in dB, so that no click is missed.
static void measure_cells(Scratch *scratch, int count, int shrink, float *cells) {
    const int columns = PICTURE_COLUMNS / shrink, rows = PICTURE_ROWS / shrink;
    const int per_column = CEIL_DIV(count, columns * scratch->front_end.fft * 3 / 4);
    const int frames = columns * per_column;
    for (int i = 0; i < columns * rows; i++)
        cells[i] = (float)scratch->front_end.floor_db;
    for (int frame = 0; frame < frames; frame++) {
        float bands[PICTURE_ROWS], *column = cells + frame / per_column * rows;
        const int centre = (int)((frame + 0.5) * count / frames);
        logmel_compute(scratch->logmel, scratch->samples.values + centre, 1, bands);
        for (int row = 0; row < rows; row++)
            for (int band = row * shrink; band < (row + 1) * shrink; band++)
                column[row] = MAX(column[row], bands[band]);
    }
}

static bool make_picture(Scratch *scratch, const Excerpt *excerpt, Preview *preview, Error *err) {
    if (!prepare_front_end(scratch, excerpt->rate, err))
        return false;
    const size_t margin = scratch->front_end.fft / 2, size = picture_size(preview->shrink);
    scratch->samples.count = 0;
    preview->picture = allocate(size, 1, err);
    if (!preview->picture || !samples_append(&scratch->samples, NULL, margin, err) ||
        !samples_append(&scratch->samples, excerpt->samples, excerpt->count, err) ||
        !samples_append(&scratch->samples, NULL, margin, err))
        return false;

    float cells[PICTURE_COLUMNS * PICTURE_ROWS] = {0};
    measure_cells(scratch, excerpt->count, preview->shrink, cells);
    float top = (float)scratch->front_end.floor_db + MAX_RANGE_DB, mean = 0;
    for (size_t i = 0; i < 2 * size; i++) {
        top = MAX(top, cells[i]);
        mean += cells[i] / (float)(2 * size);
    }
    // Steady noise stays dark, so that what rises above it shows.
    const float range = fminf(fmaxf(top - mean + 10, MIN_RANGE_DB), MAX_RANGE_DB);
    for (size_t i = 0; i < 2 * size; i++) {
        const float level = 15.99f * (1 + (cells[i] - top) / range);
        preview->picture[i / 2] |= (level > 0 ? (int)level : 0) << (i % 2 ? 0 : 4);
    }
    return true;
}

static bool make_sound(Scratch *scratch, const Excerpt *excerpt, Preview *preview, Error *err) {
    Samples *samples = &scratch->samples;
    Resampler resampler = {0};
    samples->count = 0;
    bool ok = resampler_start(&resampler, excerpt->rate, PREVIEW_RATE, err) &&
              resampler_feed(&resampler, excerpt->samples, excerpt->count, samples, err) &&
              resampler_feed(&resampler, NULL, 0, samples, err);
    resampler_stop(&resampler);
    preview->sound = ok ? allocate(samples->count, 1, err) : NULL;
    if (!preview->sound)
        return false;
    preview->sound_size = (int)samples->count;
    float peak = 1 / MAX_GAIN;
    for (size_t i = 0; i < samples->count; i++)
        peak = MAX(peak, fabsf(samples->values[i]));
    for (size_t i = 0; i < samples->count; i++) {
        const float value = samples->values[i] / peak;
        const float level = log2f(1 + 255 * fabsf(value)) / 8;
        preview->sound[i] = (uint8_t)(128 + lrintf(copysignf(127 * level, value)));
    }
    return true;
}

static bool make_preview(void *context, int thread, const Excerpt *excerpt, Error *err) {
    const Maker *maker = context;
    Preview *preview = &maker->previews[excerpt->event];
    preview->seconds = (float)excerpt->count / (float)excerpt->rate;
    if (!make_picture(&maker->scratch[thread], excerpt, preview, err))
        return false;
    return !preview->wants_sound || make_sound(&maker->scratch[thread], excerpt, preview, err);
}

static bool share_out(const ReviewInputs *inputs, const ExcerptSettings *settings,
                      double sound_megabytes, Preview *previews, bool *wanted, Error *err) {
    const EventList *list = &inputs->list;
    const int shrink = list->count <= MAX_LARGE ? 1 : list->count <= MAX_MEDIUM ? 2 : 4;
    double seconds_left = sound_megabytes * 1e6 * 3 / 4 / PREVIEW_RATE;
    int *order = event_list_order(list, err);
    for (size_t i = 0, taken = 0; order && i < list->count && taken < MAX_PICTURES; i++) {
        const ReviewEvent *event = &list->events[order[i]];
        if (!inputs->paths[event->clip])
            continue;
        seconds_left -= fmin(event->offset - event->onset, settings->max_length);
        seconds_left -= 2 * settings->context;
        previews[order[i]].shrink = taken++ < ALWAYS_LARGE ? 1 : shrink;
        previews[order[i]].wants_sound = seconds_left > 0;
        wanted[order[i]] = true;
    }
    bool ok = order;
    free(order);
    return ok;
}

Preview *previews_make(const ReviewInputs *inputs, const ExcerptSettings *settings,
                       double sound_megabytes, int *failed, Error *err) {
    const size_t count = inputs->list.count;
    Maker maker = {allocate(count, sizeof(Preview), err),
                   allocate(settings->threads, sizeof(Scratch), err)};
    bool *wanted = allocate(count, sizeof *wanted, err);
    bool ok = maker.previews && maker.scratch && wanted;
    ok = ok && share_out(inputs, settings, sound_megabytes, maker.previews, wanted, err);
    ok = ok && excerpts_read(inputs, wanted, settings, make_preview, &maker, failed, err);
    for (int thread = 0; maker.scratch && thread < settings->threads; thread++) {
        logmel_free(maker.scratch[thread].logmel);
        samples_free(&maker.scratch[thread].samples);
    }
    free(maker.scratch);
    free(wanted);
    if (ok)
        return maker.previews;
    previews_free(maker.previews, count);
    return NULL;
}

void previews_free(Preview *previews, size_t count) {
    for (size_t i = 0; previews && i < count; i++) {
        free(previews[i].picture);
        free(previews[i].sound);
    }
    free(previews);
}
