// Every pooling is sum(weight * posterior) / sum(weight) over the frames. The weight is 1 for the
// mean, the posterior for linear softmax, and for attention a softmax across the classes.
#include "nn/tagging.h"

#include <math.h>

#include "kernel/elementwise.h"
#include "stream/record.h"

static const float LEAST_ATTENTION = 1e-7f; // the baseline's clip
static const float LEAST_TOTAL = 1e-12f;    // all posteriors may be 0

void posteriors_from_logits(const float *logits, size_t count, float temperature, float *out) {
    KERNELS(elementwise_kernels)
        ->unary((Unary){UNARY_SIGMOID, 1 / temperature, 0}, logits, count, out);
}

static void softmax(const float *logits, int count, float *out) {
    float highest = logits[0], total = 0;
    for (int c = 1; c < count; c++)
        highest = logits[c] > highest ? logits[c] : highest;
    for (int c = 0; c < count; c++)
        total += out[c] = expf(logits[c] - highest);
    for (int c = 0; c < count; c++)
        out[c] /= total;
}

static void frame_weights(const Tagging *tagging, int frame, float *weights) {
    const int classes = tagging->classes;
    if (tagging->pooling == POOLING_ATTENTION)
        softmax(tagging->attention + frame * classes, classes, weights);
    for (int c = 0; c < classes; c++) {
        if (tagging->pooling == POOLING_ATTENTION)
            weights[c] = weights[c] < LEAST_ATTENTION ? LEAST_ATTENTION : weights[c];
        else
            weights[c] =
                tagging->pooling == POOLING_MEAN ? 1 : tagging->posteriors[frame * classes + c];
    }
}

void tagging_add(const Tagging *tagging, TagSum *sums) {
    const int classes = tagging->classes;
    float weights[MAX_CLASSES];
    for (int frame = 0; frame < tagging->frames; frame++) {
        frame_weights(tagging, frame, weights);
        for (int c = 0; c < classes; c++) {
            sums[c].top += weights[c] * tagging->posteriors[frame * classes + c];
            sums[c].bottom += weights[c];
        }
    }
}

float tag_of_sums(TagSum first, TagSum second) {
    return (first.top + second.top) / fmaxf(first.bottom + second.bottom, LEAST_TOTAL);
}

static void pool_frames(const Tagging *tagging, float *tags, float *totals) {
    TagSum sums[MAX_CLASSES];
    for (int c = 0; c < tagging->classes; c++)
        sums[c] = (TagSum){0, tagging->pooling == POOLING_LINEAR_SOFTMAX ? LEAST_TOTAL : 0};
    tagging_add(tagging, sums);
    for (int c = 0; c < tagging->classes; c++) {
        totals[c] = sums[c].bottom;
        tags[c] = sums[c].top / totals[c];
    }
}

void tagging_forward(const Tagging *tagging, float *tags) {
    float totals[MAX_CLASSES];
    pool_frames(tagging, tags, totals);
}

void tagging_backward(const Tagging *tagging, const float *tag_gradient, float *posterior_gradient,
                      float *attention_gradient) {
    const int classes = tagging->classes;
    float tags[MAX_CLASSES], totals[MAX_CLASSES], weights[MAX_CLASSES], to_weights[MAX_CLASSES];
    pool_frames(tagging, tags, totals);
    for (int frame = 0; frame < tagging->frames; frame++) {
        const int row = frame * classes;
        float expected = 0; // of the weights' gradient, under the softmax
        frame_weights(tagging, frame, weights);
        for (int c = 0; c < classes; c++) {
            float share = tag_gradient[c] / totals[c];
            posterior_gradient[row + c] += share * weights[c];
            to_weights[c] = share * (tagging->posteriors[row + c] - tags[c]);
            if (tagging->pooling == POOLING_LINEAR_SOFTMAX)
                posterior_gradient[row + c] += to_weights[c];
            if (weights[c] <= LEAST_ATTENTION)
                to_weights[c] = 0;
            expected += weights[c] * to_weights[c];
        }
        for (int c = 0; tagging->pooling == POOLING_ATTENTION && c < classes; c++)
            attention_gradient[row + c] += weights[c] * (to_weights[c] - expected);
    }
}
