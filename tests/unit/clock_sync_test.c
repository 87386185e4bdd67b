#include "unit.h"

#include <math.h>

#include "audio/clock_sync.h"

static const double START = 1.7e9;

// A source, and the listener's view of it.
typedef struct {
    ClockSync sync;
    double now, position; // seconds since the start, and of audio
    double clock_step;    // by which the wall clock has been set
    int corrections;
} Simulation;

static void update(Simulation *self) {
    self->corrections += clock_sync_update(&self->sync, self->position, self->now,
                                           START + self->now + self->clock_step);
}

static void wait_for(Simulation *self, double seconds) {
    const double end = self->now + seconds;
    while (self->now + 0.2 < end) {
        self->now += 0.2;
        update(self);
    }
    self->now = end;
}

// `count` blocks of `audio` seconds each, which take `seconds` each to come.
static void deliver(Simulation *self, int count, double audio, double seconds) {
    for (int i = 0; i < count; i++) {
        wait_for(self, seconds);
        self->position += audio;
        update(self);
    }
}

// How far the clock time of the latest sample is from the truth.
static double error_of(const Simulation *self) {
    return fabs(self->sync.start + self->position - (START + self->now + self->clock_step));
}

static void a_dropout_is_made_up_for_from_its_position_on(void **state) {
    (void)state;
    for (int before = 1; before < 700; before += 7) {
        Simulation run = {.sync = clock_sync_start(START)};
        deliver(&run, before, 0.05, 0.05);
        wait_for(&run, 10);
        deliver(&run, 5, 0.05, 0.05);
        assert_true(error_of(&run) < 1e-3);
        assert_true(fabs(run.sync.from - before * 0.05) < 1e-6);
        deliver(&run, 1000, 0.05, 0.05);
        assert_int_equal(run.corrections, 1);
    }
}

static void audio_that_was_only_held_up_changes_nothing_in_the_end(void **state) {
    (void)state;
    for (int speed = 2; speed < 1000; speed *= 10) {
        Simulation run = {.sync = clock_sync_start(START)};
        deliver(&run, 100, 0.05, 0.05);
        wait_for(&run, 3);
        while (run.position < run.now - 0.01)
            deliver(&run, 1, 0.05, 0.05 / speed);
        assert_true(fabs(run.sync.start - START) < 0.06);
        assert_true(speed < 100 || !run.corrections);
    }
}

static void bursts_and_fast_files_are_left_alone(void **state) {
    (void)state;
    static const double SOURCES[][2] = {{4, 4}, {12, 12}, {1, 0.01}, {0.1, 0.05}, {60, 3}};
    for (int i = 0; i < 5; i++) {
        Simulation run = {.sync = clock_sync_start(START)};
        deliver(&run, 10000, SOURCES[i][0], SOURCES[i][1]);
        assert_int_equal(run.corrections, 0);
    }
}

static void a_rate_that_is_off_does_not_drift_in_two_days(void **state) {
    (void)state;
    for (int ppm = -1000; ppm <= 1000; ppm += 500) {
        const double rate = 1 + ppm * 1e-6;
        Simulation run = {.sync = clock_sync_start(START)};
        for (int minute = 0; minute < 2 * 24 * 60; minute++) {
            deliver(&run, 300, 0.2 * rate, 0.2);
            assert_true(error_of(&run) < 0.08);
        }
    }
}

static void a_clock_that_is_set_is_followed(void **state) {
    (void)state;
    for (int hours = -1; hours <= 1; hours += 2) {
        Simulation run = {.sync = clock_sync_start(START)};
        deliver(&run, 333, 0.1, 0.1);
        run.clock_step = hours * 3600;
        deliver(&run, 310, 0.1, 0.1);
        assert_true(error_of(&run) < 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropout_is_made_up_for_from_its_position_on),
        cmocka_unit_test(audio_that_was_only_held_up_changes_nothing_in_the_end),
        cmocka_unit_test(bursts_and_fast_files_are_left_alone),
        cmocka_unit_test(a_rate_that_is_off_does_not_drift_in_two_days),
        cmocka_unit_test(a_clock_that_is_set_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
