#include "unit.h"

#include <math.h>

#include "audio/framer.h"
#include "audio/hankel.h"
#include "audio/logmel.h"
#include "audio/presets.h"
#include "audio/rader.h"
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

static double mel(const FrontEnd *f, double hz) {
    if (f->mel_bank != MEL_BANK_SLANEY)
        return 2595 * log10(1 + hz / 700);
    return hz < 1000 ? 3 * hz / 200 : 15 + log(hz / 1000) * 27 / log(6.4);
}

// By bisection, so that only `mel` defines the scale.
static double hz_of_mel(const FrontEnd *f, double mels) {
    double low = 0, high = 1e6;
    for (int i = 0; i < 80; i++)
        *(mel(f, (low + high) / 2) < mels ? &low : &high) = (low + high) / 2;
    return low;
}

static double triangle(const FrontEnd *f, const double corners_hz[3], double hz) {
    double c[3];
    for (int i = 0; i < 3; i++)
        c[i] = f->mel_bank == MEL_BANK_KALDI ? mel(f, corners_hz[i]) : corners_hz[i];
    double x = f->mel_bank == MEL_BANK_KALDI ? mel(f, hz) : hz;
    double weight = fmax(0, fmin((x - c[0]) / (c[1] - c[0]), (c[2] - x) / (c[2] - c[1])));
    return f->mel_bank == MEL_BANK_SLANEY ? 2 * weight / (c[2] - c[0]) : weight;
}

// The definition, in doubles.
static void plain_logmel(const FrontEnd *f, const float *frame, double *bands) {
    int n = f->fft, length = f->window_length ? f->window_length : n;
    double *windowed = calloc(3 * (size_t)n, sizeof *windowed);
    double *cosines = windowed + n, *sines = cosines + n;
    for (int i = 0; i < n; i++) {
        double wave = cos(2 * M_PI * i / (length - !f->periodic));
        double window = f->window == WINDOW_HANN ? 0.5 - 0.5 * wave : 0.54 - 0.46 * wave;
        windowed[i] = i < length ? frame[i] * window : 0;
        cosines[i] = cos(2 * M_PI * i / n);
        sines[i] = sin(2 * M_PI * i / n);
    }
    double step = (mel(f, f->high_hz) - mel(f, f->low_hz)) / (f->bands + 1), corners[200];
    for (int i = 0; i < f->bands + 2; i++)
        corners[i] = hz_of_mel(f, mel(f, f->low_hz) + step * i);
    memset(bands, 0, (size_t)f->bands * sizeof *bands);
    for (int k = 0; k <= n / 2; k++) {
        double re = 0, im = 0, hz = (double)k * f->rate / (n - n % 2);
        for (int i = 0, at = 0; i < n; i++, at += k - (at + k >= n ? n : 0)) {
            re += windowed[i] * cosines[at];
            im += windowed[i] * sines[at];
        }
        double value = pow(hypot(re, im), f->power);
        for (int band = 0; band < f->bands; band++)
            bands[band] += value * triangle(f, corners + band, hz);
    }
    for (int i = 0; i < f->bands; i++)
        bands[i] = f->logarithm == LOGARITHM_LN
                       ? (log(bands[i] + f->log_epsilon) + f->log_offset) * f->log_scale
                       : fmin(fmax(20 * log10(bands[i]) / f->power, f->floor_db), f->ceiling_db);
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
            if (!(fabs(got[front_end->bands + band] - wanted[band]) <
                  0.002 * frontend_value_per_db(front_end)))
                fail_msg("size %d, variant %d, band %d: %g, not %g", front_end->fft, variant, band,
                         got[front_end->bands + band], wanted[band]);
        logmel_free(logmel);
    }
    free(samples);
}

static void presets_match_the_definition(void **state) {
    (void)state;
    for (int preset = PRESET_DCASE; preset <= PRESET_EFFICIENTAT; preset++) {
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
        front_end.window_length = sizes[i] > 3 ? sizes[i] * 2 / 3 : 0;
        front_end.mel_bank = (int)i % 3;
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

static void silence_and_gain_give_the_stated_values(void **state) {
    (void)state;
    Error err;
    for (int preset = PRESET_DCASE; preset <= PRESET_EFFICIENTAT; preset++) {
        FrontEnd front_end = frontend_preset(preset);
        assert_ok(frontend_check(&front_end, &err), err);
        LogMel *logmel = logmel_create(&front_end, &err);
        assert_ok(logmel, err);
        float *samples = noise(front_end.fft, 2), bands[3][128];
        for (int round = 0; round < 3; round++) { // as it is, 20 dB louder, and silent
            logmel_compute(logmel, samples, 1, bands[round]);
            for (int i = 0; i < front_end.fft; i++)
                samples[i] *= round ? 0 : 10;
        }
        double rise = bands[1][50] - bands[0][50];
        assert_true(fabs(rise / frontend_value_per_db(&front_end) - 20) < 0.01);
        for (int band = 0; band < front_end.bands; band++)
            assert_true(fabsf(bands[2][band] - frontend_silence(&front_end)) < 1e-5);
        logmel_free(logmel);
        free(samples);
    }
}

static void frames_span_their_windows(void **state) {
    (void)state;
    FrontEnd yamnet = frontend_preset(PRESET_YAMNET), gpvad = frontend_preset(PRESET_GPVAD);
    FrameSpan patch = frontend_span(&yamnet, 48, 96), frame = frontend_span(&gpvad, 0, 1);
    assert_true(fabs(patch.start - 0.48) < 1e-12 && fabs(patch.end - 1.455) < 1e-12);
    assert_true(fabs(frame.start + 0.02) < 1e-12 && fabs(frame.end - 0.02) < 1e-12);
}

static float mirrored(const float *clip, int length, int at) {
    at = at < 0 ? -at : at >= length ? 2 * (length - 1) - at : at;
    return at >= 0 && at < length ? clip[at] : 0;
}

// A frame lies in the middle of a transform's length of samples, as in torch.stft.
static void check_frame(const FrontEnd *f, const float *clip, int length, int index,
                        const float *frame) {
    int window = frontend_window_length(f);
    for (int i = 0; i < window; i++) {
        int at = index * f->hop + i;
        float wanted = !f->uncentred
                           ? mirrored(clip, length, at - f->fft / 2 + (f->fft - window) / 2)
                       : at < length ? clip[at]
                                     : 0;
        assert_true(frame[i] == wanted);
    }
}

static void frames_do_not_depend_on_pieces(void **state) {
    (void)state;
    Error err;
    Random random = random_seeded(5);
    Framer framer = {0};
    for (int trial = 0; trial < 2000; trial++) {
        FrontEnd f = {.rate = 8000, .fft = 2 + (int)random_below(&random, 40)};
        f.hop = 1 + (int)random_below(&random, 50);
        f.window_length = trial & 2 ? (int)random_below(&random, (uint32_t)f.fft) : 0;
        f.uncentred = trial & 4;
        f.preemphasis = trial & 8 ? 0.5 : 0;
        int length = 1 + (int)random_below(&random, trial % 2 ? 30 : 600), frames = 0;
        float *clip = noise(length, (uint64_t)trial), *filtered = noise(length, (uint64_t)trial);
        int kept = trial & 8 ? length - 1 : length;
        for (int i = 0; i < kept && trial & 8; i++)
            filtered[i] = clip[i + 1] - 0.5f * clip[i];
        assert_ok(framer_start(&framer, &f, f.rate, &err), err);
        for (int fed = 0, piece = 1; piece; fed += piece) {
            piece = 1 + (int)random_below(&random, 60);
            piece = MIN(piece, length - fed);
            assert_ok(piece ? framer_feed(&framer, clip + fed, (size_t)piece, &err)
                            : framer_finish(&framer, &err),
                      err);
            for (; framer_ready(&framer); frames++)
                check_frame(&f, filtered, kept, frames, framer_take(&framer, 1));
        }
        int steps = f.uncentred ? MAX(kept - frontend_window_length(&f), 0) : kept;
        assert_int_equal(frames, 1 + steps / f.hop);
        assert_true(framer.held.capacity <= 512);
        free(clip);
        free(filtered);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_match_the_definition),
        cmocka_unit_test(any_size_matches_the_definition),
        cmocka_unit_test(correlation_by_blocks_matches_the_sum),
        cmocka_unit_test(overflow_gives_the_ceiling),
        cmocka_unit_test(silence_and_gain_give_the_stated_values),
        cmocka_unit_test(frames_span_their_windows),
        cmocka_unit_test(frames_do_not_depend_on_pieces),
        cmocka_unit_test(resampling_loses_no_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
