#include "unit.h"

#include "base/memory.h"
#include "kernel/signal.h"
#include "mix/acoustics.h"
#include "mix/equalizer.h"
#include "mix/labelling.h"
#include "mix/synth.h"
#include "mix/warp.h"

enum { RATE = 16000, MARGIN = WARP_MARGIN(RATE) };

static float padded[3 * RATE + 2 * MARGIN], *const in = padded + MARGIN, out[3 * RATE];

static void fill_tone(double hz, int count) {
    memset(padded, 0, sizeof padded);
    for (int i = 0; i < count; i++)
        in[i] = (float)sin(2 * M_PI * hz * i / RATE);
}

static double level_db(const float *samples, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += samples[i] * samples[i];
    return 10 * log10(2 * sum / count); // 0 for a full sine
}

static double frequency(const float *samples, int count) {
    int rises = 0;
    for (int i = 1; i < count; i++)
        rises += samples[i - 1] < 0 && samples[i] >= 0;
    return (double)rises * RATE / count;
}

#define assert_near(got, wanted, tolerance)                                                        \
    do {                                                                                           \
        if (!(fabs((double)(got) - (wanted)) <= (tolerance)))                                      \
            fail_msg("%s is %g, not %g", #got, (double)(got), (double)(wanted));                   \
    } while (0)

static void check_runs(const SignalKernels *kernels, int count) {
    int16_t shorts[80];
    float sum[81], rounded[81], wide[81];
    double energy = 0, peak = 0;
    for (int i = 0; i < count; i++) {
        shorts[i] = (int16_t)(in[i] * 30000);
        sum[i] = rounded[i] = in[i];
        energy += in[i] * in[i];
        peak = fmax(peak, fabsf(in[i]));
    }
    sum[count] = rounded[count] = wide[count] = 7;
    kernels->add_scaled(sum, in + 1, 3, count);
    kernels->quantize(rounded, 2, 0.75f, count);
    kernels->widen(wide, shorts, count);
    for (int i = 0; i < count; i++) {
        assert_near(sum[i], in[i] + 3 * in[i + 1], 1e-6);
        assert_near(rounded[i], rint(fmax(fmin(2 * in[i], 0.75), -0.75) * 32768) / 32768, 0);
        assert_near(wide[i], shorts[i], 0);
    }
    assert_true(sum[count] == 7 && rounded[count] == 7 && wide[count] == 7);
    assert_near(kernels->energy(in, count), energy, 1e-4);
    assert_near(kernels->peak(in, count), peak, 0);
}

static void kernels_match_plain_loops(void **state) {
    (void)state;
    enum { ROWS = 9, TAPS = 37, LAGS = 2 * CORRELATE_PAD };
    fill_tone(-777, RATE);
    const float *table = in + 1001;
    for (int variant = 0; variant <= (int)variant_best(); variant++) {
        variant_use((Variant)variant);
        for (int count = 0; count < 80; count += 1 + count / 4)
            check_runs(KERNELS(signal_kernels), count);
        KERNELS(signal_kernels)->correlate(in, ROWS, TAPS, table, out, LAGS);
        for (int at = 0; at < ROWS * LAGS; at++) {
            double sum = 0;
            for (int i = 0; i < TAPS; i++)
                sum += in[at / LAGS * LAGS + i] * table[at % LAGS + i];
            assert_near(out[at], sum, 1e-4);
        }
    }
}

static void filters_have_their_gains(void **state) {
    (void)state;
    static const struct {
        FilterShape shape;
        double at_hz, db;
    } cases[] = {{PEAK, 1000, 6},      {PEAK, 50, 0},          {LOW_SHELF, 50, 6},
                 {LOW_SHELF, 7000, 0}, {HIGH_SHELF, 7000, 6},  {LOW_PASS, 1000, -3},
                 {LOW_PASS, 50, 0},    {HIGH_PASS, 100, -40.2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Equalizer equalizer = {.rate = RATE};
        for (size_t neutral = 0; neutral < i; neutral++) // tries each lane, in both passes
            equalizer_add(&equalizer, PEAK, 500, 1, 0);
        equalizer_add(&equalizer, cases[i].shape, 1000, M_SQRT1_2, 6);
        fill_tone(cases[i].at_hz, RATE);
        equalizer_apply(&equalizer, in, RATE);
        assert_near(level_db(in + RATE / 2, RATE / 2), cases[i].db, 0.15);
    }
}

static void pitch_and_length_change_apart(void **state) {
    (void)state;
    fill_tone(400, RATE);
    warp_pitch(in, 1.25, out, RATE * 4 / 5);
    assert_near(frequency(out, RATE * 4 / 5), 500, 2);
    for (int count = RATE * 3 / 5; count < 2 * RATE; count += RATE) {
        warp_time(in, RATE, RATE, out, count);
        assert_near(frequency(out, count), 400, 3);
        for (int at = 0; at + 400 < count; at += 400)
            assert_near(level_db(out + at, 400), 0, 0.5);
    }
}

static void loops_keep_their_level(void **state) {
    (void)state;
    static int16_t samples[RATE / 2];
    Random random = random_seeded(1);
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        samples[i] = (int16_t)draw_int(&random, -1000, 1000);
    warp_sustain(&(Sound){.samples = samples, .count = RATE / 2}, RATE, &random, out, 3 * RATE);
    for (int at = 0; at < 3 * RATE; at += 800)
        assert_near(level_db(out + at, 800), 20 * log10(1000 * sqrt(2.0 / 3)), 1);
}

static void rooms_decay_as_asked(void **state) {
    (void)state;
    static float first[RATE], second[RATE];
    double mean_fall_db = 0; // in 0.3 s; one room's modes beat
    for (uint64_t seed = 0; seed < 10; seed++) {
        Random random = random_seeded(seed);
        fill_tone(0, 0);
        for (int i = 0; i < 100; i++) // a dull thud: higher sounds die sooner
            in[i] = (float)sin(M_PI * i / 100);
        memset(out, 0, sizeof out);
        double sent_db = level_db(in, RATE);
        add_room(out, in, (float *[]){first, second}, RATE, RATE, 0.6, &random);
        assert_near(level_db(out, RATE), sent_db, 0.01);
        mean_fall_db +=
            (level_db(out + RATE / 5, RATE / 5) - level_db(out + RATE / 2, RATE / 5)) / 10;
    }
    assert_near(mean_fall_db, 30, 2);
}

static void generators_sound_until_the_end_that_they_give(void **state) {
    (void)state;
    Generator *const generators[] = {generate_noise, generate_hum, generate_buzz, generate_alarm};
    for (uint64_t seed = 0; seed < 200; seed++) {
        Random random = random_seeded(seed);
        int count = draw_int(&random, RATE / 10, 2 * RATE);
        out[count] = 7;
        int end = generators[seed % 4](out, count, RATE, &random), tail = MIN(end, 800);
        assert_in_range(end, 1, count);
        double db = level_db(out, end);
        assert_true(isfinite(db) && level_db(out, tail) > db - 30);
        assert_true(level_db(out + end - tail, tail) > db - 45);
        assert_true(out[count] == 7 && (end == count || isinf(level_db(out + end, count - end))));
    }
}

static void close_labels_of_a_class_join(void **state) {
    (void)state;
    static const char dog[] = "Dog", cat[] = "Cat";
    const MixSettings settings = MIX_DEFAULTS;
    Scene scene = {.length = 10 * RATE};
    Error err;
    assert_ok(label_span(&scene, &settings, dog, 34400, 48001, &err) &&
                  label_span(&scene, &settings, cat, 20000, 20100, &err) &&
                  label_span(&scene, &settings, dog, 16015, 32000, &err) &&
                  label_span(&scene, &settings, dog, 159000, 160000, &err),
              err);
    finish_labels(&scene, &settings);
    const ClipEvent wanted[] = {{1, 3.001, dog}, {1.25, 1.5, cat}, {9.937, 10, dog}};
    assert_int_equal(scene.event_count, COUNT_OF(wanted));
    assert_memory_equal(scene.events, wanted, sizeof wanted);
    scene_free(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_match_plain_loops),
        cmocka_unit_test(filters_have_their_gains),
        cmocka_unit_test(pitch_and_length_change_apart),
        cmocka_unit_test(loops_keep_their_level),
        cmocka_unit_test(rooms_decay_as_asked),
        cmocka_unit_test(generators_sound_until_the_end_that_they_give),
        cmocka_unit_test(close_labels_of_a_class_join),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
