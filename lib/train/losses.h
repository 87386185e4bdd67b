// The papers' loss terms. Each returns `scale` times its sum over the values given, and adds the
// gradient of that to `gradient`. See sedpipe-methods(7).
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Probabilities are kept this far from 0 and 1, so that logarithms stay finite.
#define PROBABILITY_MARGIN 1e-7

static inline double probability_bounded(double p) {
    return p < PROBABILITY_MARGIN ? PROBABILITY_MARGIN
                                  : (p > 1 - PROBABILITY_MARGIN ? 1 - PROBABILITY_MARGIN : p);
}

// Time-balanced focal loss, which is BCE at gamma 0 without weights.
typedef struct {
    int classes;
    double gamma;
    const float *weights; // [classes], or NULL
} Focal;

// `p`, `labels` (which may be soft) and `gradient`: [rows][classes]
double focal_loss(const Focal *focal, int rows, const float *p, const float *labels, double scale,
                  float *gradient);
// TBFL's weights from the time for which each class is active. They sum to `classes`.
void balance_classes(const double *seconds, int classes, double k, double beta, float *weights);

double squared_error(const float *p, const float *target, int count, double scale, float *gradient);

// A clip's embedding, with its hard labels.
typedef struct {
    int frames, width, classes;
    const float *z;        // [frames][width]
    const uint8_t *labels; // [frames][classes]
} Trajectory;

double tcl_loss(const Trajectory *clip, const double alphas[2], double scale, float *gradient);
// With `event_any`, L_event covers overlapping events too.
double mpr_loss(const Trajectory *clip, const double alphas[3], bool event_any, double scale,
                float *gradient);

// BCE of one logit against `label`, which may be soft.
double logit_loss(float logit, double label, double scale, float *gradient);
