// Each loss against its definition and against finite differences.
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "train/extra_targets.h"
#include "train/losses.h"
#include "train/objective.h"
#include "unit.h"

enum { FRAMES = 8, CLASSES = 3, WIDTH = 5, SCORES = FRAMES * CLASSES, VALUES = FRAMES * WIDTH };

// 0, 1, 1, 2, 2, 1, 1 and 0 active classes; in frames 5 and 6 one class gives way to another.
static const uint8_t HARD[SCORES] = {0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 1, 0,
                                     1, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
static const double ALPHAS[3] = {0.7, 0.3, 0.5};
static const float WEIGHTS[CLASSES] = {0.5f, 1.7f, 0.8f};

// Adds its gradient by the values that the test moves.
typedef double Loss(const void *context, float *values, float *gradient);

static void fill(float *values, int count, double low, double high, int seed) {
    Random random = random_seeded(seed);
    for (int i = 0; i < count; i++)
        values[i] = (float)random_uniform(&random, low, high);
}

static void check_gradient(Loss *loss, const void *context, float *values, int count, float step) {
    float gradient[VALUES] = {0}, unused[VALUES] = {0};
    assert_true(isfinite(loss(context, values, gradient)));
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, fabsf(gradient[i]));
    assert_true(largest > 0);
    for (int i = 0; i < count; i++) {
        float kept = values[i], high = kept + step, low = kept - step;
        values[i] = high;
        double rise = loss(context, values, unused);
        values[i] = low;
        rise -= loss(context, values, unused);
        values[i] = kept;
        assert_true(isfinite(gradient[i]));
        assert_float_equal(rise / (high - low), gradient[i], 2e-3 * largest);
    }
}

static double focal(const void *context, float *p, float *gradient) {
    float labels[SCORES];
    for (int i = 0; i < SCORES; i++)
        labels[i] = i % 4 ? HARD[i] : 0.3f;
    return focal_loss(context, FRAMES, p, labels, 0.5, gradient);
}

static void focal_gradient(void **state) {
    (void)state;
    float p[SCORES];
    fill(p, SCORES, 0.05, 0.95, 1);
    for (int halves = 0; halves <= 4; halves++)
        check_gradient(focal, &(Focal){CLASSES, halves / 2.0, halves ? WEIGHTS : NULL}, p, SCORES,
                       1e-4f);
}

static void focal_values(void **state) {
    (void)state;
    float p[] = {0.8f, 0.4f}, labels[] = {1, 0}, equal[2], gradient[2] = {0};
    balance_classes((double[]){7, 7}, 2, 1000, 0.99, equal);
    assert_float_equal(focal_loss(&(Focal){2, 0, equal}, 1, p, labels, 1, gradient),
                       -log(0.8) - log(0.6), 1e-6);
    assert_float_equal(focal_loss(&(Focal){2, 2, WEIGHTS}, 1, p, labels, 1, gradient),
                       -0.5 * 0.04 * log(0.8) - 1.7 * 0.16 * log(0.6), 1e-6);
    assert_true(
        isfinite(focal_loss(&(Focal){2, 0.5, NULL}, 1, (float[]){0, 1}, labels, 1, gradient)));
    assert_true(isfinite(gradient[0]) && gradient[0] < 0 && isfinite(gradient[1]) &&
                gradient[1] > 0);
}

static void class_weights(void **state) {
    (void)state;
    float weights[3];
    balance_classes((double[]){30, 10, 0}, 3, 8, 0.5, weights); // 6, 2 and 1 samples
    assert_float_equal(weights[0] + weights[1] + weights[2], 3, 1e-6);
    assert_float_equal(weights[0] / weights[2], 0.5 / (1 - 1.0 / 64), 1e-6);
    assert_float_equal(weights[1] / weights[2], 0.5 / (1 - 1.0 / 4), 1e-6);
}

static double regulariser(const void *context, float *z, float *gradient) {
    int choice = *(const int *)context;
    Trajectory clip = {FRAMES, WIDTH, CLASSES, z, HARD};
    return choice == 0 ? tcl_loss(&clip, ALPHAS, 0.5, gradient)
                       : mpr_loss(&clip, ALPHAS, choice == 2, 0.5, gradient);
}

static void regulariser_gradients(void **state) {
    (void)state;
    float z[VALUES];
    for (int choice = 0; choice < 3; choice++) {
        fill(z, VALUES, -1, 1, 2);
        check_gradient(regulariser, &choice, z, VALUES, 1e-3f);
        for (int zeros = 1; zeros <= 2; zeros++) // alone and in pairs, at every kind of frame
            for (int frame = 0; frame + zeros <= FRAMES; frame++) {
                fill(z, VALUES, -1, 1, 2);
                memset(z + frame * WIDTH, 0, sizeof(float) * zeros * WIDTH);
                check_gradient(regulariser, &choice, z, VALUES, 1e-5f);
            }
    }
    float zero[VALUES] = {0}, gradient[VALUES] = {0};
    assert_true(isfinite(regulariser(&(int){1}, zero, gradient)));
    assert_memory_equal(gradient, zero, sizeof zero);
}

// An onset at 45 degrees, a steady frame at right angles, and an offset in parallel.
static void regulariser_values(void **state) {
    (void)state;
    float z[] = {1, 0, 2, 2, -3, 3, -1, 1}, gradient[8] = {0};
    Trajectory clip = {4, 2, 1, z, (uint8_t[]){0, 1, 1, 0}};
    assert_float_equal(tcl_loss(&clip, ALPHAS, 1, gradient), -0.7 * (5 + 8) + 0.3 * 26, 1e-6);
    assert_float_equal(mpr_loss(&clip, ALPHAS, false, 1, gradient),
                       0.7 * (0.5 / 8 + 1.0 / 2) + 0.3 * 18 + 0.5 * (0.5 + 1), 1e-3);
}

typedef struct {
    Recipe recipe;
    int pooling, moved; // OUTPUT_* whose values the test moves
    int filling;        // frames on each side of the clip
    unsigned terms;     // bits of the TERM_* that pass their gradient to it
} Case;

static double whole_objective(const void *context, float *values, float *gradient) {
    const Case *test = context;
    float logits[OUTPUT_COUNT][2][VALUES], unused[VALUES] = {0}, labels[SCORES];
    Outputs outputs = {.before = test->filling, .after = test->filling};
    int start = test->filling * CLASSES;
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        fill(logits[output][0], VALUES, -2, 2, output);
        fill(logits[output][1], VALUES, -2, 2, OUTPUT_COUNT + output);
        outputs.student[output] = (output == test->moved ? values : logits[output][0]) + start;
        outputs.gradient[output] = (output == test->moved ? gradient : unused) + start;
        outputs.teacher[output] = logits[output][1] + start;
    }
    fill(labels, SCORES, 0, 1, 3);
    Example example = {.outputs = FRAMES - 2 * test->filling,
                       .labels = labels,
                       .hard = (uint8_t *)HARD,
                       .tags = (float[]){1, 0, 0.4f},
                       .label_weight = 0.7,
                       .tag_weight = 0.9,
                       .has_edges = true,
                       .real = 0.8};
    Objective objective = {&test->recipe, CLASSES, test->pooling, WIDTH,
                           CLASSES,       WEIGHTS, .ramp = 0.6};
    objective_count(&objective, &example, 1);
    float scratch[8 * VALUES];
    assert_true(objective_scratch(FRAMES, CLASSES) <= COUNT_OF(scratch));
    double terms[TERM_COUNT], sum = 0;
    objective_clip(&objective, &example, &outputs, scratch, terms);
    for (int term = 0; term < TERM_COUNT; term++)
        sum += test->terms >> term & 1 ? terms[term] : 0;
    return sum;
}

// The CNN head's target and the discriminator's weights must carry no gradient, so their terms
// are left out of the differences for the main head.
static void objective_gradients(void **state) {
    (void)state;
    Case test = {.recipe = recipe_default()};
    Error err;
    test.recipe.tag_consistency = test.recipe.domain_weight = 3;
    test.recipe.regulariser = REGULARISER_MPR;
    test.recipe.reg_weight = 1.5;
    memcpy(test.recipe.alphas, ALPHAS, sizeof ALPHAS);
    assert_ok(recipe_complete(&test.recipe, &err), err);
    for (test.pooling = 0; test.pooling <= POOLING_LINEAR_SOFTMAX; test.pooling++)
        for (test.recipe.loss = LOSS_BCE; test.recipe.loss <= LOSS_TBFL; test.recipe.loss++)
            for (test.moved = 0; test.moved <= OUTPUT_DOMAIN; test.moved++) {
                bool attends = test.moved == OUTPUT_ATTENTION || test.moved == OUTPUT_CNN_ATTENTION;
                if (attends && test.pooling != POOLING_ATTENTION)
                    continue;
                bool main_head = test.moved == OUTPUT_FRAMES || test.moved == OUTPUT_ATTENTION;
                test.terms = main_head ? ~(1u << TERM_CNN_TAGS | 1u << TERM_DOMAIN) : ~0u;
                float values[VALUES];
                fill(values, VALUES, -2, 2, 20);
                for (test.filling = 0; test.filling <= 1; test.filling++)
                    check_gradient(whole_objective, &test, values, VALUES, 1e-2f);
            }
}

// Two models: one with 2 classes and a frame per second after a lead of 0.5 s, and one with 3
// classes and a single frame. The crop is turned, and its fifth frame is masked.
static double two_teachers(const void *context, float *values, float *gradient) {
    (void)context;
    SoftLabels extras[MAX_EXTRA_MODELS] = {{.hop = 2,
                                            .rate = 2,
                                            .lead = 1,
                                            .classes = 2,
                                            .frames = 2,
                                            .values = (float[]){1, 2, 3, 4}},
                                           {.hop = 9,
                                            .rate = 1,
                                            .classes = 3,
                                            .first_column = 2,
                                            .frames = 1,
                                            .values = (float[3]){2}}};
    double times[FRAMES] = {3.25, 0.25, 0.75, 1.25, NAN, 1.75, 2.25, 2.75};
    Example example = {.outputs = FRAMES, .times = times, .extras = extras};
    return extra_loss(&example, values, WIDTH, 0.5, gradient);
}

static void extra_outputs(void **state) {
    (void)state;
    float values[VALUES] = {0}, unused[VALUES] = {0};
    const double at_zero = 0.5 * (3 * (1 + 4) / 2.0 + 4 * (9 + 16) / 2.0 + 7 * 4 / 3.0);
    assert_float_equal(two_teachers(NULL, values, unused), at_zero, 1e-5);
    values[1 * WIDTH] = 5, values[2 * WIDTH] = -5; // only the mean over a teacher's frame counts
    assert_float_equal(two_teachers(NULL, values, unused), at_zero, 1e-5);
    fill(values, VALUES, -2, 2, 21);
    check_gradient(two_teachers, NULL, values, VALUES, 1e-2f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(focal_gradient),     cmocka_unit_test(focal_values),
        cmocka_unit_test(class_weights),      cmocka_unit_test(regulariser_gradients),
        cmocka_unit_test(regulariser_values), cmocka_unit_test(objective_gradients),
        cmocka_unit_test(extra_outputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
