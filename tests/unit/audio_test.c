#include "unit.h"

#include <math.h>

#include "audio/framer.h"
#include "audio/hankel.h"
#include "audio/logmel.h"
#include "audio/rader.h"
#include "audio/timestamp.h"
#include "base/memory.h"
#include "base/random.h"
#include "kernel/variant.h"

static float *noise(int count, uint64_t seed) {
    Random random = random_seeded(seed);
    float *values = calloc((size_t)count + 1, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = (float)random_uniform(&random, -0.4, 0.5);
    return values;
}

static double mel(double hz) {
    return 2595 * log10(1 + hz / 700);
}

// The definition, in doubles.
static void plain_logmel(const FrontEnd *f, const float *frame, double *bands) {
    int n = f->fft;
    double *windowed = calloc(3 * (size_t)n, sizeof *windowed);
    double *cosines = windowed + n, *sines = cosines + n;
    for (int i = 0; i < n; i++) {
        double wave = cos(2 * M_PI * i / (n - !f->periodic));
        windowed[i] = frame[i] * (f->window == WINDOW_HANN ? 0.5 - 0.5 * wave : 0.54 - 0.46 * wave);
        cosines[i] = cos(2 * M_PI * i / n);
        sines[i] = sin(2 * M_PI * i / n);
    }
    double step = (mel(f->high_hz) - mel(f->low_hz)) / (f->bands + 1), corners[200];
    for (int i = 0; i < f->bands + 2; i++)
        corners[i] = 700 * (pow(10, (mel(f->low_hz) + step * i) / 2595) - 1);
    memset(bands, 0, (size_t)f->bands * sizeof *bands);
    for (int k = 0; k <= n / 2; k++) {
        double re = 0, im = 0, hz = (double)k * f->rate / (n - n % 2);
        for (int i = 0, at = 0; i < n; i++, at += k - (at + k >= n ? n : 0)) {
            re += windowed[i] * cosines[at];
            im += windowed[i] * sines[at];
        }
        double value = pow(hypot(re, im), f->power);
        for (const double *c = corners; c < corners + f->bands; c++)
            bands[c - corners] +=
                value * fmax(0, fmin((hz - c[0]) / (c[1] - c[0]), (c[2] - hz) / (c[2] - c[1])));
    }
    for (int i = 0; i < f->bands; i++)
        bands[i] = fmin(fmax(20 * log10(bands[i]) / f->power, f->floor_db), f->ceiling_db);
    free(windowed);
}

static void check_logmel(const FrontEnd *front_end) {
    Error err;
    float *samples = noise(front_end->fft + front_end->hop, (uint64_t)front_end->fft);
    double wanted[128];
    plain_logmel(front_end, samples + front_end->hop, wanted);
    for (int variant = 0; variant <= (int)variant_best(); variant++) {
        float got[2 * 128];
        variant_use((Variant)variant);
        LogMel *logmel = logmel_create(front_end, &err);
        assert_ok(logmel, err);
        logmel_compute(logmel, samples, 2, got);
        for (int band = 0; band < front_end->bands; band++)
            if (!(fabs(got[front_end->bands + band] - wanted[band]) < 0.002))
                fail_msg("size %d, variant %d, band %d: %g, not %g", front_end->fft, variant, band,
                         got[front_end->bands + band], wanted[band]);
        logmel_free(logmel);
    }
    free(samples);
}

static void presets_match_the_definition(void **state) {
    (void)state;
    for (int preset = PRESET_DCASE; preset <= PRESET_DACRNN; preset++) {
        FrontEnd front_end = frontend_preset(preset);
        check_logmel(&front_end);
    }
}

static void any_size_matches_the_definition(void **state) {
    (void)state;
    // Tiny, smooth, odd, with a factor for Bluestein's method, and with one for Rader's.
    static const int sizes[] = {2,   3,   30, 400, 512, 945,  1536, 34,
                                578, 437, 97, 194, 582, 1055, 1164, 4099};
    assert_true(rader_suits(582) && rader_suits(97) && !rader_suits(578));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        FrontEnd front_end = frontend_preset(PRESET_DCASE);
        front_end.fft = sizes[i];
        front_end.bands = 1 + (int)i * 7;
        front_end.power = 1 + (int)i % 2;
        front_end.low_hz = i % 3 ? 0 : 150;
        front_end.periodic = i % 4 == 0;
        check_logmel(&front_end);
    }
}

static void check_hankel(HankelShape shape, int rows, bool negated) {
    const int length = shape.length, stride = rows * shape.width + 16;
    float *x = noise((rows + 1) * length, (uint64_t)length), *out = noise(shape.blocks * stride, 1);
    float *in = calloc((size_t)shape.blocks * stride, sizeof *in);
    double *table = calloc((size_t)length, sizeof *table);
    int *places = calloc((size_t)rows * length, sizeof *places);
    for (int i = 0; i < rows * length; i++) {
        int column = i % length;
        places[i] = column / shape.block * stride + i / length * shape.width + column % shape.block;
        in[places[i]] = x[i];
        table[column] = x[rows * length + column];
    }
    Error err;
    Hankel *hankel = hankel_create(shape, rows, table, negated, &err);
    assert_ok(hankel, err);
    hankel_apply(hankel, in, out, stride);
    for (int at = 0; at < rows * length; at++) {
        double sum = 0;
        for (int i = 0, j = at % length; i < length; i++)
            sum += x[at - j + i] * table[(i + j) % length] * (negated && i + j >= length ? -1 : 1);
        assert_true(fabs(out[places[at]] - sum) < 1e-5);
    }
    hankel_free(hankel);
    free(x);
    free(out);
    free(in);
    free(table);
    free(places);
}

// Odd and even counts of blocks, which fill the row or do not.
static void correlation_by_blocks_matches_the_sum(void **state) {
    (void)state;
    static const HankelShape shapes[] = {
        {23, 1, 23, 48}, {94, 2, 47, 48}, {105, 3, 35, 48}, {101, 2, 51, 96}, {131, 3, 44, 48}};
    for (int variant = 0; variant <= (int)variant_best(); variant++) {
        variant_use(variant);
        for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++)
            check_hankel(shapes[i / 2], 1 + (int)i, i % 2);
    }
}

static void overflow_gives_the_ceiling(void **state) {
    (void)state;
    Error err;
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    float *samples = noise(front_end.fft, 1), got[128];
    for (int i = 0; i < front_end.fft; i++)
        samples[i] *= 3e38f;
    LogMel *logmel = logmel_create(&front_end, &err);
    assert_ok(logmel, err);
    logmel_compute(logmel, samples, 1, got);
    for (int band = 0; band < front_end.bands; band++)
        assert_true(got[band] == 80);
    logmel_free(logmel);
    free(samples);
}

static float mirrored(const float *clip, int length, int at) {
    at = at < 0 ? -at : at >= length ? 2 * (length - 1) - at : at;
    return at >= 0 && at < length ? clip[at] : 0;
}

static void frames_do_not_depend_on_pieces(void **state) {
    (void)state;
    Error err;
    Random random = random_seeded(5);
    Framer framer = {0};
    for (int trial = 0; trial < 500; trial++) {
        FrontEnd f = {.rate = 8000, .fft = 2 + (int)random_below(&random, 40)};
        f.hop = 1 + (int)random_below(&random, 50);
        int length = 1 + (int)random_below(&random, trial % 2 ? 30 : 600), frames = 0;
        float *clip = noise(length, (uint64_t)trial);
        assert_ok(framer_start(&framer, &f, f.rate, &err), err);
        for (int fed = 0, piece = 1; piece; fed += piece) {
            piece = 1 + (int)random_below(&random, 60);
            piece = MIN(piece, length - fed);
            assert_ok(piece ? framer_feed(&framer, clip + fed, (size_t)piece, &err)
                            : framer_finish(&framer, &err),
                      err);
            for (; framer_ready(&framer); frames++) {
                const float *frame = framer_take(&framer, 1);
                for (int i = 0; i < f.fft; i++)
                    assert_true(frame[i] == mirrored(clip, length, frames * f.hop - f.fft / 2 + i));
            }
        }
        assert_int_equal(frames, 1 + length / f.hop);
        assert_true(framer.held.capacity <= 512);
        free(clip);
    }
    framer_free(&framer);
}

static void resampling_loses_no_samples(void **state) {
    (void)state;
    static const int rates[] = {1000, 8000, 44100, 384000};
    Error err;
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        Resampler resampler = {0};
        Samples out = {0};
        float *second = noise(rates[i], i);
        assert_ok(resampler_start(&resampler, rates[i], 16000, &err) &&
                      resampler_feed(&resampler, second, (size_t)rates[i], &out, &err) &&
                      resampler_feed(&resampler, NULL, 0, &out, &err),
                  err);
        assert_int_equal(out.count, 16000);
        resampler_stop(&resampler);
        samples_free(&out);
        free(second);
    }
}

static void times_are_found_in_names(void **state) {
    (void)state;
    static const char *const names[] = {
        "20240501_063000.WAV", "19990101_000000/S4A01234_20240501$063000.wav",
        "rec 2024-05-01T06-30-00Z.flac", "2024-05-01 at 06.30.00.mp3",
        "unit20001_20240501063000123.wav"};
    Error err;
    double seconds;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(timestamp_in_name(names[i], &seconds, &err), err);
        assert_true(seconds == 1714545000);
    }
    assert_ok(timestamp_parse("2024-05-01T06:30:00.25Z", &seconds, &err), err);
    assert_true(fabs(seconds - 1714545000.25) < 1e-6);
    assert_refused(timestamp_in_name("20230229_063000.wav", &seconds, &err), err, "no time");
    assert_refused(timestamp_in_name("20240501_246000.wav", &seconds, &err), err, "no time");
    assert_refused(timestamp_parse("2024-05-01T06:30:00+02", &seconds, &err), err, "a time like");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_match_the_definition),
        cmocka_unit_test(any_size_matches_the_definition),
        cmocka_unit_test(correlation_by_blocks_matches_the_sum),
        cmocka_unit_test(overflow_gives_the_ceiling),
        cmocka_unit_test(frames_do_not_depend_on_pieces),
        cmocka_unit_test(resampling_loses_no_samples),
        cmocka_unit_test(times_are_found_in_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
