// One clip of a batch: a window of features with what is known about it.
#pragma once

#include "modelfile/model.h"

// The sizes that all examples of a run share.
typedef struct {
    const FrontEnd *front_end;
    int window; // the most input frames
    int stride; // input frames per output frame
    int classes;
} Geometry;

Geometry geometry_of(const Model *model);

static inline double output_period(const Geometry *geometry) {
    return (double)geometry->stride * geometry->front_end->hop / geometry->front_end->rate;
}

// A clip shorter than the stride still has one output frame.
static inline int output_count(const Geometry *geometry, int input_frames) {
    return input_frames < geometry->stride ? 1 : input_frames / geometry->stride;
}

enum { MAX_EXTRA_MODELS = 4 };

// Another model's scores for a clip, at that model's own frame rate.
typedef struct {
    int hop, rate, lead; // as in a stream's header
    int classes;
    int first_column; // among the extra outputs, if they learn these scores
    int64_t frames;
    double duration;
    float *values; // [frames][classes]
    size_t capacity;
} SoftLabels;

typedef struct {
    int frames, outputs; // that hold the clip: input frames and output frames
    float *features;     // [frames][bands], in dB
    float *labels;       // [outputs][classes], from 0 to 1
    uint8_t *hard;       // [outputs][classes], 0 or 1: where the regularisers find edges
    float *tags;         // [classes]
    double *times;       // [outputs]: each frame's middle, in seconds of its clip; NAN if masked
    const SoftLabels *extras; // its clip's, or NULL for a mixture

    // Loss weights of the labels and the tags: 0 if unknown, 1 if given, between if pseudo-labels.
    double label_weight, tag_weight;
    bool has_edges; // `hard` is known
    double real;    // the domain: 0 for synthetic, 1 for real
} Example;

// An array of `count` examples, each with room for a window.
Example *examples_create(const Geometry *geometry, int count, Error *err);
void examples_free(Example *examples, int count);

// Fills the example up to `frames` with silence, without making it longer.
void example_pad(const Geometry *geometry, Example *example, int frames);
// The mean of its features, in dB.
float example_level(const Geometry *geometry, const Example *example);
