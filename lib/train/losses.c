#include "train/losses.h"

#include <math.h>
#include <stddef.h>

// Added to squared norms in MPR, which pulls them to zero and also divides by them.
static const double NORM_EPSILON = 1e-4;

// -(1 - p)^gamma log p, and its derivative.
static double focal_term(double p, double gamma, double *slope) {
    double damping = gamma == 0 ? 1 : pow(1 - p, gamma), surprise = -log(p);
    *slope = -damping * (1 / p + gamma * surprise / (1 - p));
    return damping * surprise;
}

double focal_loss(const Focal *focal, int rows, const float *p, const float *labels, double scale,
                  float *gradient) {
    double sum = 0;
    for (int row = 0, i = 0; row < rows; row++)
        for (int c = 0; c < focal->classes; c++, i++) {
            double weight = focal->weights ? scale * focal->weights[c] : scale, y = labels[i];
            double bounded = probability_bounded(p[i]), yes_slope = 0, no_slope = 0;
            double yes = y > 0 ? focal_term(bounded, focal->gamma, &yes_slope) : 0;
            double no = y < 1 ? focal_term(1 - bounded, focal->gamma, &no_slope) : 0;
            sum += weight * (y * yes + (1 - y) * no);
            gradient[i] += (float)(weight * (y * yes_slope - (1 - y) * no_slope));
        }
    return sum;
}

void balance_classes(const double *seconds, int classes, double k, double beta, float *weights) {
    double total = 0, sum = 0;
    for (int c = 0; c < classes; c++)
        total += seconds[c];
    for (int c = 0; c < classes; c++) {
        double samples = total > 0 ? fmax(1, floor(k * seconds[c] / total)) : 1;
        sum += weights[c] = (float)((1 - beta) / (1 - pow(beta, samples)));
    }
    for (int c = 0; c < classes; c++)
        weights[c] *= (float)(classes / sum);
}

double squared_error(const float *p, const float *target, int count, double scale,
                     float *gradient) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        double difference = p[i] - target[i];
        sum += difference * difference;
        gradient[i] += (float)(2 * scale * difference);
    }
    return scale * sum;
}

static int active_classes(const Trajectory *clip, int m) {
    int count = 0;
    for (int c = 0; c < clip->classes; c++)
        count += clip->labels[(size_t)m * clip->classes + c];
    return count;
}

// Both regularisers depend on neighbouring frames z[m - 1] and z[m] only through these.
typedef struct {
    double before, after, product; // |z[m - 1]|^2, |z[m]|^2, z[m - 1] . z[m]
} Pair;

static Pair pair_at(const Trajectory *clip, int m) {
    const float *after = clip->z + (size_t)m * clip->width, *before = after - clip->width;
    Pair pair = {0};
    for (int i = 0; i < clip->width; i++) {
        pair.before += (double)before[i] * before[i];
        pair.after += (double)after[i] * after[i];
        pair.product += (double)before[i] * after[i];
    }
    return pair;
}

// `slope` holds the loss's derivatives by the pair's three values.
static void pair_backward(const Trajectory *clip, int m, Pair slope, double scale,
                          float *gradient) {
    for (size_t at = (size_t)m * clip->width, end = at + clip->width; at < end; at++) {
        double before = clip->z[at - clip->width], after = clip->z[at];
        gradient[at - clip->width] +=
            (float)(scale * (2 * slope.before * before + slope.product * after));
        gradient[at] += (float)(scale * (2 * slope.after * after + slope.product * before));
    }
}

double tcl_loss(const Trajectory *clip, const double alphas[2], double scale, float *gradient) {
    double sum = 0;
    for (int m = 1; m < clip->frames; m++) {
        double weight =
            active_classes(clip, m) != active_classes(clip, m - 1) ? -alphas[0] : alphas[1];
        Pair pair = pair_at(clip, m);
        sum += weight * (pair.before + pair.after - 2 * pair.product);
        pair_backward(clip, m, (Pair){weight, weight, -2 * weight}, scale, gradient);
    }
    return scale * sum;
}

double mpr_loss(const Trajectory *clip, const double alphas[3], bool event_any, double scale,
                float *gradient) {
    double sum = 0;
    for (int m = 1; m < clip->frames; m++) {
        int active = active_classes(clip, m), change = active - active_classes(clip, m - 1);
        double on = change > 0 ? alphas[0] : 0, off = change < 0 ? alphas[0] : 0;
        double steady = change == 0 ? alphas[1] : 0;
        double event = active == 1 || (event_any && active > 1) ? alphas[2] : 0;

        Pair pair = pair_at(clip, m);
        double before = pair.before + NORM_EPSILON, after = pair.after + NORM_EPSILON;
        double cos2 = pair.product * pair.product / (before * after), sin2 = 1 - cos2;
        double edge = (on * sin2 + off * cos2) / after;
        sum += edge + steady * pair.after + event * sin2;

        double by_cos2 = (off - on) / after - event;
        Pair slope = {.before = -by_cos2 * cos2 / before,
                      .after = steady - (by_cos2 * cos2 + edge) / after,
                      .product = by_cos2 * 2 * pair.product / (before * after)};
        pair_backward(clip, m, slope, scale, gradient);
    }
    return scale * sum;
}

double logit_loss(float logit, double label, double scale, float *gradient) {
    double x = logit;
    *gradient += (float)(scale * (1 / (1 + exp(-x)) - label));
    return scale * (fmax(x, 0) - label * x + log1p(exp(-fabs(x))));
}
