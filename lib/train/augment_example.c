// Mixup, and changes along time, which move the labels too.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/training.h"
#include "train/augment.h"

// A clip's events count as edges of a mixture from this weight up.
static const double HARD_WEIGHT = 0.2;

// Joehnk's method.
double mixup_weight(Random *random, double alpha) {
    for (;;) {
        double x = pow(random_uniform(random, 0, 1), 1 / alpha);
        double y = pow(random_uniform(random, 0, 1), 1 / alpha);
        if (x + y <= 1 && x + y > 0)
            return x / (x + y);
    }
}

// Where each input frame comes from: the first `span` are turned by `shift`, and then stretched
// so that frame `anchor` comes from `source`.
typedef struct {
    int span, shift, anchor, source;
} TimeMap;

static int draw_between(Random *random, int low, int high) {
    return low + (int)random_below(random, (uint64_t)high - low + 1);
}

static TimeMap draw_map(const Recipe *recipe, const Geometry *geometry, const Example *example,
                        Random *random) {
    int stride = geometry->stride, outputs = example->outputs;
    int shift = (int)(recipe->shift / output_period(geometry));
    int warp = MIN((int)(recipe->warp / output_period(geometry)), (outputs - 1) / 4);
    TimeMap map = {.span = MIN(outputs * stride, example->frames)};
    map.shift = (draw_between(random, -shift, shift) % outputs + outputs) % outputs * stride;
    if (warp > 0) {
        map.anchor = draw_between(random, 2 * warp, outputs - 2 * warp) * stride;
        map.source = map.anchor + draw_between(random, -warp, warp) * stride;
    }
    return map;
}

static int source_frame(const TimeMap *map, int frame) {
    if (frame >= map->span)
        return frame;
    int64_t at = frame, rest = map->span - map->anchor;
    int64_t warped = map->anchor == 0 ? at
                     : at < map->anchor
                         ? at * map->source / map->anchor
                         : map->source + (at - map->anchor) * (map->span - map->source) / rest;
    return (int)((warped + map->shift) % map->span);
}

static double blend(double a, double b, double weight) {
    return b + weight * (a - b);
}

static void mix_features(const Geometry *geometry, const TimeMap *map, const Example *a,
                         const Example *b, double weight, Example *out) {
    const TrainingKernels *kernels = KERNELS(training_kernels);
    size_t bands = geometry->front_end->bands;
    float octave = (float)(20 * log10(2) * frontend_value_per_db(geometry->front_end));
    for (int frame = 0; frame < out->frames; frame++) {
        size_t from = source_frame(map, frame) * bands;
        float *to = out->features + frame * bands;
        if (a == b)
            memcpy(to, a->features + from, bands * sizeof(float));
        else
            kernels->mix(a->features + from, b->features + from, bands, (float)weight, octave, to);
    }
}

static void mix_labels(const Geometry *geometry, const TimeMap *map, const Example *a,
                       const Example *b, double weight, Example *out) {
    bool a_hard = weight >= HARD_WEIGHT, b_hard = 1 - weight >= HARD_WEIGHT;
    out->has_edges = (a->has_edges || !a_hard) && (b->has_edges || !b_hard);
    out->label_weight = blend(a->label_weight, b->label_weight, weight);
    out->tag_weight = blend(a->tag_weight, b->tag_weight, weight);
    out->real = blend(a->real, b->real, weight);
    out->extras = a == b ? a->extras : NULL;

    size_t classes = geometry->classes;
    int stride = geometry->stride;
    for (size_t c = 0; c < classes; c++)
        out->tags[c] = (float)blend(a->tags[c], b->tags[c], weight);
    for (int frame = 0; frame < out->outputs; frame++) {
        size_t source = source_frame(map, frame * stride + stride / 2) / stride;
        size_t from = source * classes;
        out->times[frame] = a->times[source];
        for (size_t to = frame * classes, end = to + classes; to < end; to++, from++) {
            out->labels[to] = (float)blend(a->labels[from], b->labels[from], weight);
            out->hard[to] = (a_hard && a->hard[from]) || (b_hard && b->hard[from]);
        }
    }
}

// Nothing can be heard in a masked span, so nothing is labelled there.
static void mask_time(const Recipe *recipe, const Geometry *geometry, Random *random,
                      Example *example) {
    int longest = MIN((int)(recipe->time_mask / output_period(geometry)), example->outputs / 4);
    size_t row = (size_t)geometry->stride * geometry->front_end->bands, classes = geometry->classes;
    float level = example_level(geometry, example);
    for (int mask = 0; mask < recipe->time_masks; mask++) {
        int length = draw_between(random, 0, longest);
        int first = draw_between(random, 0, example->outputs - length);
        for (size_t i = first * row; i < (first + length) * row; i++)
            example->features[i] = level;
        for (size_t i = first * classes; i < (first + length) * classes; i++)
            example->labels[i] = example->hard[i] = 0;
        for (int i = first; i < first + length; i++)
            example->times[i] = NAN;
    }
}

void augment_example(const Recipe *recipe, const Geometry *geometry, const Example *a,
                     const Example *b, double weight, Random random, Example *out) {
    out->frames = MAX(a->frames, b->frames);
    out->outputs = output_count(geometry, out->frames);
    TimeMap map = draw_map(recipe, geometry, out, &random);
    mix_features(geometry, &map, a, b, weight, out);
    mix_labels(geometry, &map, a, b, weight, out);
    if (recipe->time_masks > 0)
        mask_time(recipe, geometry, &random, out);
}
