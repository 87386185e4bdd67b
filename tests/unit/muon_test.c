// Muon's direction, on matrices whose singular vectors are known.
#include <math.h>

#include "train/muon.h"
#include "unit.h"

enum { SHORT = 5, LONG = 13, SIZE = SHORT * LONG };

// Entry `i` of the k-th vector of an orthonormal basis of `size` dimensions.
static double basis(int k, int i, int size) {
    return sqrt((k ? 2.0 : 1.0) / size) * cos(M_PI * k * (i + 0.5) / size);
}

static double outer(int k, int at, int rows, int columns) {
    return basis(k, at / columns, rows) * basis(k, at % columns, columns);
}

static void levels_singular_values(void **state) {
    (void)state;
    static const double SINGULAR[SHORT] = {40, 9, 3, 1, 0.4};
    for (int tall = 0; tall < 2; tall++) {
        int rows = tall ? LONG : SHORT, columns = SIZE / rows;
        float gradient[SIZE] = {0}, momentum[SIZE] = {0}, scratch[3 * SIZE];
        for (int k = 0; k < SHORT; k++)
            for (int at = 0; at < SIZE; at++)
                gradient[at] += (float)(SINGULAR[k] * outer(k, at, rows, columns));
        muon_direction(gradient, momentum, rows, columns, scratch);

        double unexplained = 0, scale = 0.2 * sqrt(LONG);
        for (int at = 0; at < SIZE; at++)
            unexplained += pow(gradient[at] / scale, 2);
        for (int k = 0; k < SHORT; k++) {
            double singular = 0;
            for (int at = 0; at < SIZE; at++)
                singular += gradient[at] / scale * outer(k, at, rows, columns);
            assert_true(singular > 0.65 && singular < 1.25);
            unexplained -= singular * singular;
        }
        assert_true(fabs(unexplained) < 1e-3); // the singular vectors are kept
    }
}

static void follows_its_momentum(void **state) {
    (void)state;
    float gradient[SIZE] = {0}, momentum[SIZE] = {0}, scratch[3 * SIZE];
    muon_direction(gradient, momentum, SHORT, LONG, scratch);
    assert_true(gradient[3] == 0); // and no NaN from a norm of 0
    momentum[3] = -2;
    muon_direction(gradient, momentum, SHORT, LONG, scratch);
    assert_float_equal(momentum[3], -1.9f, 1e-6f);
    assert_true(gradient[3] < -0.4f && gradient[4] == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(levels_singular_values),
                                       cmocka_unit_test(follows_its_momentum)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
