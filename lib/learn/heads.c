#include "learn/heads.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "kernel/blas.h"
#include "learn/folds.h"
#include "learn/ridge.h"
#include "learn/targets.h"

// The centre lies between the mean of the examples and that of the counter-examples, halfway for
// this many new classes. The fewer they are, the more of what marks them would go with their mean.
static const double HALFWAY_CLASSES = 3;
// Of its layer's mean variance, added to each feature's, so that rare ones are not blown up.
static const double VARIANCE_FLOOR = 0.1;
// A stored counter-example is ignored above this share of the class's usual held-out score.
static const double RESEMBLANCE = 0.75;
static const double USUAL_SCORE = 0.6; // of the rows that a head was fitted to respond to
static const double MAX_RESCALING = 10;
enum { MANY_HEADS = 24 }; // from which half the folds will do

typedef struct {
    Heads *heads;
    Rows *rows;
    const Model *base;
    TrainingRow *chosen;
    int count;
    Ridge ridge;
    // A problem is a head without one fold. The last `heads->count` hold nothing out.
    int problems;
    float *targets, *weights; // [problems][count]
    float *solutions;         // [problems][features]
} Fit;

static bool holds_class(const Fit *fit, const TrainingRow *row) {
    const Example *example = fit->rows->segments[row->segment].example;
    return example && row->loudness == ROW_LOUD;
}

static void find_centre(const Fit *fit) {
    int of_classes = 0, new_classes = 0;
    for (int head = 0; head < fit->heads->count; head++)
        new_classes += fit->heads->items[head].class >= fit->base->classes.count;
    const double counter_share = HALFWAY_CLASSES / (HALFWAY_CLASSES + new_classes);
    for (int i = 0; i < fit->count; i++)
        of_classes += holds_class(fit, &fit->chosen[i]);
    for (const TrainingRow *row = fit->chosen; row < fit->chosen + fit->count; row++) {
        const float *values = row_features(fit->rows, row->row);
        const double share = holds_class(fit, row) ? (1 - counter_share) / of_classes
                                                   : counter_share / (fit->count - of_classes);
        for (int i = 0; i < fit->rows->features.width; i++)
            fit->heads->centre[i] += (float)share * values[i];
    }
}

// Gives the features of a layer about equal variances, and the layers equal sums of them.
static void find_scale(const Fit *fit) {
    const Features *features = &fit->rows->features;
    float *scale = fit->heads->scale;
    for (const TrainingRow *row = fit->chosen; row < fit->chosen + fit->count; row++) {
        const float *values = row_features(fit->rows, row->row);
        for (int i = 0; i < features->width; i++) {
            const float deviation = values[i] - fit->heads->centre[i];
            scale[i] += deviation * deviation / (float)fit->count;
        }
    }
    for (int layer = 0; layer < features->layer_count; scale += features->layer_widths[layer++]) {
        const int width = features->layer_widths[layer];
        double least = 1e-12, total = 1e-3;
        for (int i = 0; i < width; i++)
            least += VARIANCE_FLOOR * scale[i] / width;
        for (int i = 0; i < width; i++)
            total += scale[i] / (scale[i] + least);
        for (int i = 0; i < width; i++)
            scale[i] = (float)(1 / sqrt((scale[i] + least) * total));
    }
}

static void standardise_row(void *context, int row, int thread) {
    (void)thread;
    const Fit *fit = context;
    const int width = fit->rows->features.width;
    float *values = row_features(fit->rows, row);
    double squares = LEAST_SQUARED_LENGTH;
    for (int i = 0; i < width; i++) {
        values[i] = (values[i] - fit->heads->centre[i]) * fit->heads->scale[i];
        squares += (double)values[i] * values[i];
    }
    const float factor = (float)(1 / sqrt(squares));
    for (int i = 0; i < width; i++)
        values[i] *= factor;
}

static void score_segment(void *context, int index, int thread) {
    (void)thread;
    const Fit *fit = context;
    const Segment *segment = &fit->rows->segments[index];
    const int heads = fit->heads->count, width = fit->rows->features.width;
    blas_multiply(segment->count, heads, width,
                  (Matrix){row_features(fit->rows, segment->first), fit->rows->stride, false},
                  (Matrix){fit->solutions + (size_t)segment->fold * heads * width, width, true},
                  false, fit->heads->held_out + (size_t)segment->first * heads, heads);
}

// Regression shrinks scores the more, the fewer the examples and the more counter-examples resemble
// them. This gives every fit one scale, so that a threshold carries over from the folds.
static void rescale_solution(void *context, int problem, int thread) {
    (void)thread;
    const Fit *fit = context;
    const size_t width = fit->rows->features.width, first = (size_t)problem * fit->count;
    float *solution = fit->solutions + problem * width;
    double scores = 0, weights = 0;
    for (int row = 0; row < fit->count; row++) {
        const double weight = fit->targets[first + row] * fit->weights[first + row];
        if (weight > 0)
            scores += weight * dot_product(fit->ridge.rows + row * width, solution, (int)width);
        weights += weight;
    }
    const float factor =
        scores > 0 ? (float)fmin(USUAL_SCORE * weights / scores, MAX_RESCALING) : 1;
    for (size_t i = 0; i < width; i++)
        solution[i] *= factor;
}

static bool cross_validate(Fit *fit, bool reweight, Error *err) {
    const Heads *heads = fit->heads;
    const size_t count = fit->count, size = heads->count * count;
    for (int head = 0; head < heads->count; head++)
        set_targets(heads, head, fit->rows, fit->base, fit->chosen, fit->count, reweight,
                    fit->targets + head * count, fit->weights + head * count);
    for (int fold = heads->fold_count; fold >= 0; fold--) {
        for (size_t i = 0; i < size; i++) {
            const bool is_held = fit->rows->segments[fit->chosen[i % count].segment].fold == fold;
            fit->targets[fold * size + i] = fit->targets[i];
            fit->weights[fold * size + i] = is_held ? 0 : fit->weights[i];
        }
    }
    if (!ridge_solve(&fit->ridge, fit->problems, fit->targets, fit->weights, fit->solutions, err))
        return false;
    pool_run(fit->ridge.pool, fit->problems, rescale_solution, fit);
    pool_run(fit->ridge.pool, fit->rows->segment_count, score_segment, fit);
    return true;
}

// The stored counter-examples include rain and dogs, which may be just what the user wants.
static void ignore_lookalikes(const Fit *fit) {
    Heads *heads = fit->heads;
    for (int head = 0; head < heads->count; head++) {
        const double usual = mean_positive_peak(heads, head, fit->rows, fit->base);
        for (int i = 0; !heads->items[head].finds_false && i < fit->rows->segment_count; i++) {
            const Segment *segment = &fit->rows->segments[i];
            heads->ignored[(size_t)i * heads->count + head] =
                segment->source == SOURCE_STORED &&
                held_out_peak(heads, head, segment, 1) > RESEMBLANCE * fmax(usual, 0.3);
        }
    }
}

static bool allocate_fit(Fit *fit, Error *err) {
    Heads *heads = fit->heads;
    const size_t width = fit->rows->features.width, problems = fit->problems;
    heads->centre = allocate(width, sizeof(float), err);
    heads->scale = allocate(width, sizeof(float), err);
    heads->weights = allocate_floats(heads->count * width, err);
    heads->held_out = allocate((size_t)fit->rows->count * heads->count, sizeof(float), err);
    heads->ignored = allocate((size_t)fit->rows->segment_count * heads->count, sizeof(bool), err);
    fit->targets = allocate_floats(problems * fit->count, err);
    fit->weights = allocate_floats(problems * fit->count, err);
    fit->solutions = allocate_floats(problems * width, err);
    return heads->centre && heads->scale && heads->weights && heads->held_out && heads->ignored &&
           fit->targets && fit->weights && fit->solutions;
}

bool heads_fit(Heads *heads, Rows *rows, const Model *base, Pool *pool, Error *err) {
    const size_t width = rows->features.width;
    heads->fold_count = heads->count < MANY_HEADS ? MAX_FOLDS : MAX_FOLDS / 2;
    Fit fit = {heads, rows, base, .problems = (heads->fold_count + 1) * heads->count};
    float *training = NULL;
    bool ok = false;
    progress_show("fitting");
    if (!blas_reserve(pool_threads(pool), err) || !folds_assign(rows, heads->fold_count, err))
        goto done;
    if (!(fit.chosen = choose_rows(rows, &fit.count, err)) || !allocate_fit(&fit, err))
        goto done;
    find_centre(&fit);
    find_scale(&fit);
    pool_run(pool, rows->count, standardise_row, &fit);

    if (!(training = allocate_floats(fit.count * width, err)))
        goto done;
    for (int i = 0; i < fit.count; i++)
        memcpy(training + i * width, row_features(rows, fit.chosen[i].row), width * sizeof(float));
    if (!ridge_start(&fit.ridge, training, fit.count, (int)width, pool, err))
        goto done;
    if (!cross_validate(&fit, false, err))
        goto done;
    ignore_lookalikes(&fit);
    if (!cross_validate(&fit, true, err))
        goto done;
    memcpy(heads->weights, fit.solutions + (fit.problems - heads->count) * width,
           heads->count * width * sizeof(float));
    ok = true;
done:
    progress_clear();
    ridge_free(&fit.ridge);
    free(training);
    free(fit.chosen);
    free(fit.targets);
    free(fit.weights);
    free(fit.solutions);
    return ok;
}

void heads_free(Heads *heads) {
    free(heads->centre);
    free(heads->scale);
    free(heads->weights);
    free(heads->held_out);
    free(heads->ignored);
}

float held_out_peak(const Heads *heads, int head, const Segment *segment, int run) {
    const float *scores = heads->held_out + (size_t)segment->first * heads->count + head;
    float peak = -INFINITY;
    run = MIN(run, segment->count);
    for (int first = 0; first + run <= segment->count; first++) {
        float lowest = INFINITY;
        for (size_t row = first; row < (size_t)first + run; row++)
            lowest = fminf(lowest, scores[row * heads->count]);
        peak = fmaxf(peak, lowest);
    }
    return peak;
}
