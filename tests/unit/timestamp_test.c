#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "audio/timestamp.h"
#include "base/memory.h"
#include "base/random.h"

static const double HALF_PAST_SIX = 1714545000; // 2024-05-01T06:30:00

static void check_name(const char *name, double wanted) {
    Error err;
    double seconds;
    if (!timestamp_in_name(name, &seconds, &err))
        fail_msg("%s: %s", name, err.text);
    if (fabs(seconds - wanted) > 1e-5)
        fail_msg("%s: %.3f, not %.3f", name, seconds, wanted);
}

static void times_are_found_in_names(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double later; // seconds
    } cases[] = {
        {"19990101_000000/S4A01234_20240501$063000.wav", 0},
        {"rec 2024-05-01T06-30-00Z.flac", 0},
        {"2024-05-01_06h30m00s.wav", 0},
        {"20240501T063000-0400.wav", 0},
        {"20240501_063000_1.wav", 0},
        {"20240501_063000.3gp", 0},
        {"20240501_063000_PM2.wav", 0},
        {"unit20001_20240501063000123.wav", 0.123},
        {"20240501_063000,5.wav", 0.5},
        {"2024-05-01 06-30-00-250.wav", 0.25},
        {"2024-05-01 at 6.30.00\xe2\x80\xafPM.m4a", 12 * 3600},
        {"2024-05-01 12.30.00 a.m..wav", -6 * 3600},
        {"2024-05-01 12.30.00pm.wav", 6 * 3600},
        {"20230102_20240501_063000.wav", 0},
        {"2023-01-02_2024-05-01_06-30-00.wav", 0},
        {"20240501_063000_20240501_073000.wav", 0},
        {"101112_131415_20240501_063000.wav", 0},
        {"ZOOM-240501-063000.WAV", 0},
        {"pond_6631e168.wav", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_name(cases[i].name, HALF_PAST_SIX + cases[i].later);
}

static void doubtful_names_are_refused(void **state) {
    (void)state;
    static const char *const none[] = {"20230229_063000.wav", "20240501_246000.wav",
                                       "20240501.wav",        "01-05-24_06-30-00.wav",
                                       "202405010630.wav",    "A6631E168.wav"};
    static const char *const several[] = {"20240101_120000_20240501_063000.wav",
                                          "230501_230502_063000.wav", "201205010630.wav"};
    Error err;
    double seconds;
    for (size_t i = 0; i < COUNT_OF(none); i++)
        assert_refused(timestamp_in_name(none[i], &seconds, &err), err, "no time");
    for (size_t i = 0; i < COUNT_OF(several); i++)
        assert_refused(timestamp_in_name(several[i], &seconds, &err), err, "more than one");
    assert_ok(timestamp_parse("2024-05-01T06:30:00.25Z", &seconds, &err), err);
    assert_true(fabs(seconds - HALF_PAST_SIX - 0.25) < 1e-6);
    assert_refused(timestamp_parse("2024-05-01T06:30:00+02", &seconds, &err), err, "a time like");
}

// Any time that strftime writes reads back, and no prefix of its name is read past its end.
static void written_times_read_back(void **state) {
    (void)state;
    Random random = random_seeded(3);
    for (int trial = 0; trial < 2000; trial++) {
        time_t time = 1500000000 + (time_t)random_below(&random, 600000000);
        struct tm parts;
        char names[4][64];
        gmtime_r(&time, &parts);
        strftime(names[0], sizeof names[0], "S4A09_%Y%m%d_%H%M%S.wav", &parts);
        strftime(names[1], sizeof names[1], "Memo %Y-%m-%d at %I.%M.%S %p.m4a", &parts);
        strftime(names[2], sizeof names[2], "%y%m%d_%H%M%S.WAV", &parts);
        snprintf(names[3], sizeof names[3], "%08llX.WAV", (long long)time);
        const char *name = names[trial % 4];
        check_name(name, (double)time);
        char *prefix = strndup(name, random_below(&random, (uint32_t)strlen(name)));
        Error err;
        double seconds;
        if (timestamp_in_name(prefix, &seconds, &err))
            assert_true(fmod(seconds - (double)time, 12 * 3600) == 0);
        free(prefix);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_found_in_names),
        cmocka_unit_test(doubtful_names_are_refused),
        cmocka_unit_test(written_times_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
