// Windows must give every output frame once, in order, from input that has arrived.
#include "base/memory.h"
#include "nn/windows.h"
#include "unit.h"

static void check_clip(Windows *windows, int64_t frames, int look_ahead) {
    const int stride = windows->stride;
    int64_t given = 0, earliest = 0;
    int held = 0;
    for (bool last = false; !last;) {
        int64_t arrived = MIN(frames, windows_due(windows));
        last = frames < windows_due(windows);
        Window window = last ? windows_last(windows, frames) : windows_next(windows);
        assert_int_equal(window.start % stride, 0);
        assert_in_range(window.start, earliest, arrived - window.frames);
        assert_true(arrived - earliest <= 2 * windows->length + stride); // the predictor's buffer
        assert_in_range(window.frames, 1, windows->length);
        assert_int_equal(window.start / stride + window.first, given);
        assert_int_equal(window.fade, held);
        assert_in_range(window.end, window.first + window.fade,
                        MAX(1, window.frames / stride) - window.held);
        if (windows->live)
            assert_true(arrived / stride - 1 - given <= look_ahead);
        else if (frames >= windows->length)
            assert_int_equal(window.frames / stride, windows->length / stride);
        if (!windows->live && frames <= windows->length)
            assert_true(last && window.frames == frames);
        given += window.end - window.first;
        held = window.held;
        earliest = window.start;
    }
    assert_int_equal(given, MAX(1, frames / stride));
}

static void every_length_is_covered(void **state) {
    (void)state;
    static const int shapes[][2] = {{626, 4}, {624, 4}, {7, 4}, {30, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (int look_ahead = -1; look_ahead < 400; look_ahead = 3 * look_ahead + 3) {
            Windows windows = look_ahead < 0 ? windows_offline(shapes[i][0], shapes[i][1])
                                             : windows_live(shapes[i][0], shapes[i][1], look_ahead);
            for (int frames = 1; frames < 3 * shapes[i][0]; frames++)
                check_clip(&windows, frames, look_ahead);
        }
    }
}

static void check_patches(Windows *windows, int frames) {
    const int length = windows->length, step = windows->stride;
    int given = 0;
    for (bool last = false; !last;) {
        last = frames < windows_due(windows);
        Window window = last ? windows_last(windows, frames) : windows_next(windows);
        if (!window.rows)
            continue;
        assert_in_range(window.frames, (window.rows - 1) * step + 1, windows_span(windows));
        assert_in_range(window.rows, 1, windows_rows(windows));
        assert_int_equal(window.start, windows->fills ? given * step
                                                      : MAX(0, MIN(given * step, frames - length)));
        given += window.rows;
    }
    assert_true((given - 1) * step + length >= frames);
    assert_true(given == 1 || (given - 2) * step + length < frames);
}

static void patches_just_cover_every_length(void **state) {
    (void)state;
    static const int shapes[][3] = {{96, 48, 5}, {11, 10, 1}, {7, 7, 3}, {9, 1, 4}};
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const int *shape = shapes[i / 2];
        Windows windows = windows_of_patches(shape[0], shape[1], shape[2], i % 2);
        for (int frames = 1; frames < 8 * shape[0]; frames++)
            check_patches(&windows, frames);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_length_is_covered),
                                       cmocka_unit_test(patches_just_cover_every_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
