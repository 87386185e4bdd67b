// The trainer's kernels against plain C, in every variant and on odd sizes; and its schedules.
#include <math.h>

#include "base/random.h"
#include "kernel/training.h"
#include "train/schedule.h"
#include "variants.h"

enum { LONGEST = 53, ROWS = 5 };
static const float UNTOUCHED = 12345;

typedef void Check(const TrainingKernels *kernels, float (*rows)[LONGEST + 1], int count);

static void on_odd_counts(Check *check) {
    Random random = random_seeded(1);
    for (int count = 1; count <= LONGEST; count += 4) {
        float rows[ROWS][LONGEST + 1];
        for (int row = 0; row < ROWS; row++)
            for (int i = 0; i <= count; i++)
                rows[row][i] = i < count ? (float)random_uniform(&random, -50, 80) : UNTOUCHED;
        check(KERNELS(training_kernels), rows, count);
        for (int row = 0; row < ROWS; row++)
            assert_true(rows[row][count] == UNTOUCHED);
    }
}

static void check_mix(const TrainingKernels *kernels, float (*rows)[LONGEST + 1], int count) {
    float *a = rows[0], *b = rows[1], *out = rows[2], weight = (float)count / (LONGEST + 1);
    a[0] = b[0] = -50;
    kernels->mix(a, b, count, weight, 20 * log10f(2), out);
    for (int i = 0; i < count; i++)
        assert_float_equal(
            out[i], 20 * log10(weight * pow(10, a[i] / 20) + (1 - weight) * pow(10, b[i] / 20)),
            1e-4);
    assert_true(out[0] == -50); // silence stays on the floor
}

static void check_colour(const TrainingKernels *kernels, float (*rows)[LONGEST + 1], int count) {
    float *in = rows[0], *gains = rows[1], *noise = rows[2], *out = rows[3];
    in[0] = -50;
    kernels->colour(&(Colouring){gains, -0.5f, -50, 80}, in, noise, count, out);
    for (int i = 0; i < count; i++)
        assert_float_equal(out[i], i ? fmin(80, fmax(-50, in[i] + gains[i] - noise[i] / 2)) : -50,
                           1e-4);
}

static void check_adam(const TrainingKernels *kernels, float (*rows)[LONGEST + 1], int count) {
    float before[ROWS][LONGEST + 1];
    for (int i = 0; i < count; i++)
        rows[3][i] = fabsf(rows[3][i]);
    memcpy(before, rows, sizeof before);
    AdamStep step = {rows[0], rows[1], rows[2], rows[3], rows[4], 0.75f,
                     0.875f,  0.01f,   2,       3,       0.5f,    0.25f};
    assert_true(kernels->adam(&step, 1, count - 1));
    assert_true(rows[0][0] == before[0][0]);
    for (int i = 1; i < count; i++) {
        double g = before[4][i], mean = 0.75 * before[2][i] + 0.25 * g;
        double square = 0.875 * before[3][i] + 0.125 * g * g;
        double value = 0.5 * before[0][i] - 2 * mean / (sqrt(3 * square) + 0.01);
        assert_float_equal(rows[0][i], value, 1e-4);
        assert_float_equal(rows[1][i], 0.25 * before[1][i] + 0.75 * value, 1e-4);
        assert_float_equal(rows[2][i], mean, 1e-4);
        assert_float_equal(rows[3][i], square, 1e-3);
    }
    rows[4][count - 1] = 1e30f; // its square overflows
    assert_false(kernels->adam(&step, 0, count));
}

static void check_descend(const TrainingKernels *kernels, float (*rows)[LONGEST + 1], int count) {
    float before[ROWS][LONGEST + 1];
    memcpy(before, rows, sizeof before);
    PlainStep step = {rows[0], rows[1], rows[2], .rate = 2, .shrink = 0.5f, .keep = 0.25f};
    assert_true(kernels->descend(&step, 1, count - 1));
    assert_true(rows[0][0] == before[0][0]);
    for (int i = 1; i < count; i++) {
        double value = 0.5 * before[0][i] - 2 * before[2][i];
        assert_float_equal(rows[0][i], value, 1e-4);
        assert_float_equal(rows[1][i], 0.25 * before[1][i] + 0.75 * value, 1e-4);
    }
    rows[2][count - 1] = INFINITY;
    assert_false(kernels->descend(&step, 0, count));
}

static void kernels_match_plain_c(void) {
    on_odd_counts(check_mix);
    on_odd_counts(check_colour);
    on_odd_counts(check_adam);
    on_odd_counts(check_descend);
}

static void schedules_scale_with_the_steps(void **state) {
    (void)state;
    Recipe recipe = recipe_default();
    recipe.warmup_share = recipe.ramp_share = 0.25;
    recipe.teacher_share = 1000.0 / 23600;
    for (recipe.steps = 2360; recipe.steps <= 23600; recipe.steps *= 10) {
        long long steps = recipe.steps;
        assert_float_equal(schedule_at(&recipe, 0).ramp, exp(-5), 1e-7);
        assert_float_equal(schedule_at(&recipe, steps / 8).rate, exp(-1.25), 1e-6);
        assert_float_equal(schedule_at(&recipe, steps / 4).rate, 1, 1e-7);
        assert_float_equal(schedule_at(&recipe, steps * 5 / 8).rate, 0.51, 1e-6);
        assert_float_equal(schedule_at(&recipe, steps).rate, 0.02, 1e-7);
        assert_float_equal(schedule_at(&recipe, 3).teacher_keep, 0.75, 1e-7);
        assert_float_equal(schedule_at(&recipe, steps - 1).teacher_keep, 1 - 23.6 / steps, 1e-7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {IN_EVERY_VARIANT(kernels_match_plain_c),
                                       cmocka_unit_test(schedules_scale_with_the_steps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
