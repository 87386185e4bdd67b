// From a clip's logits to frame posteriors and clip tags, and back.
#pragma once

#include "modelfile/model.h"

typedef struct {
    int pooling; // POOLING_*
    int frames, classes;
    const float *posteriors; // [frames][classes]
    const float *attention;  // logits, [frames][classes]; read by POOLING_ATTENTION only
} Tagging;

// out = sigmoid(logits / temperature)
void posteriors_from_logits(const float *logits, size_t count, float temperature, float *out);

// tags: [classes]
void tagging_forward(const Tagging *tagging, float *tags);
// One class's tag over some frames, as a fraction.
typedef struct {
    float top, bottom;
} TagSum;
// Adds the frames to sums [classes].
void tagging_add(const Tagging *tagging, TagSum *sums);
// The tag over the frames of both.
float tag_of_sums(TagSum first, TagSum second);

// Adds to the gradients of the posteriors and of the attention logits.
void tagging_backward(const Tagging *tagging, const float *tag_gradient, float *posterior_gradient,
                      float *attention_gradient);
