#include "unit.h"

#include <math.h>
#include <sndfile.h>
#include <unistd.h>

#include "audio/decoder.h"
#include "base/memory.h"
#include "base/random.h"

enum { RATE = 8000, FRAMES = 12 * RATE };

static const int FORMATS[] = {
    SF_FORMAT_WAV | SF_FORMAT_PCM_16,  SF_FORMAT_WAV | SF_FORMAT_FLOAT,
    SF_FORMAT_FLAC | SF_FORMAT_PCM_16, SF_FORMAT_AIFF | SF_FORMAT_PCM_24,
    SF_FORMAT_CAF | SF_FORMAT_FLOAT,   SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM,
    SF_FORMAT_OGG | SF_FORMAT_VORBIS,
};

typedef struct {
    FILE *file;
    char path[32];
} Recording;

static Recording record_noise(int format, int channels, int frames) {
    Recording recording = {.file = tmpfile()};
    assert_non_null(recording.file);
    snprintf(recording.path, sizeof recording.path, "/dev/fd/%d", fileno(recording.file));
    SF_INFO info = {.samplerate = RATE, .channels = channels, .format = format};
    SNDFILE *file = sf_open(recording.path, SFM_WRITE, &info);
    assert_non_null(file);
    Random random = random_seeded(7);
    for (int frame = 0; frame < frames; frame++) {
        float values[2] = {(float)random_uniform(&random, -0.5, 0.5), 0.25f};
        sf_writef_float(file, values, 1);
    }
    sf_close(file);
    return recording;
}

// Reads to the end, or to `limit` samples. *last is decoder_read's last result.
static int read_all(Decoder *decoder, float *all, int limit, int *last) {
    Error err;
    const float *samples;
    int total = 0;
    while (total < limit && (*last = decoder_read(decoder, limit - total, &samples, &err)) > 0) {
        memcpy(all + total, samples, (size_t)*last * sizeof *all);
        total += *last;
    }
    return total;
}

static void seeking_gives_the_samples_of_reading(void **state) {
    (void)state;
    static float all[2 * FRAMES], part[100];
    static const int places[] = {0, 150, 3 * RATE + 1, 3 * RATE + 500, 9 * RATE + 7, FRAMES - 100};
    Error err;
    for (size_t i = 0; i < 2 * COUNT_OF(FORMATS); i++) {
        Recording recording = record_noise(FORMATS[i / 2], 1 + (int)i % 2, FRAMES);
        Decoder *decoder = decoder_open_path(recording.path, 0, &err);
        assert_ok(decoder, err);
        int last;
        assert_true(read_all(decoder, all, 2 * FRAMES, &last) >= FRAMES && last == 0);
        decoder_close(decoder);
        for (size_t stops = 3; stops <= COUNT_OF(places); stops += 3) {
            assert_ok(decoder = decoder_open_path(recording.path, 0, &err), err);
            for (size_t stop = 0; stop < stops; stop++) {
                assert_ok(decoder_seek(decoder, places[stop], &err), err);
                assert_int_equal(read_all(decoder, part, 100, &last), 100);
                assert_memory_equal(part, all + places[stop], sizeof part);
            }
            assert_refused(decoder_seek(decoder, 0, &err), err, "backwards");
            assert_ok(decoder_seek(decoder, 5 * FRAMES, &err), err);
            assert_true(read_all(decoder, part, 100, &last) == 0 && last == 0);
            decoder_close(decoder);
        }
        fclose(recording.file);
    }
}

static void seeking_past_a_cut_fails(void **state) {
    (void)state;
    Error err;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        Recording recording = record_noise(FORMATS[i], 1, FRAMES);
        int fd = fileno(recording.file);
        assert_int_equal(ftruncate(fd, lseek(fd, 0, SEEK_END) * 2 / 3), 0);
        Decoder *decoder = decoder_open_path(recording.path, 0, &err);
        assert_false(decoder && decoder_seek(decoder, FRAMES - RATE, &err));
        decoder_close(decoder);
        fclose(recording.file);
    }
}

// Whatever a header says, the samples are finite and within the bound that was given.
static void changed_headers_give_samples_or_an_error(void **state) {
    (void)state;
    static float all[FRAMES];
    Random random = random_seeded(11);
    Error err;
    for (int trial = 0; trial < 300; trial++) {
        Recording recording = record_noise(FORMATS[trial % 5], 1 + trial % 2, 300);
        uint8_t byte = (uint8_t)random_below(&random, 256);
        off_t place = (off_t)random_below(&random, 80);
        assert_int_equal(pwrite(fileno(recording.file), &byte, 1, place), 1);
        Decoder *decoder = decoder_open_path(recording.path, 0, &err);
        int last, count = decoder ? read_all(decoder, all, FRAMES, &last) : 0;
        assert_true(!decoder || count <= decoder_bound(decoder));
        for (int i = 0; i < count; i++)
            assert_true(isfinite(all[i]));
        decoder_close(decoder);
        fclose(recording.file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeking_gives_the_samples_of_reading),
        cmocka_unit_test(seeking_past_a_cut_fails),
        cmocka_unit_test(changed_headers_give_samples_or_an_error),
    };
    setenv("PATH", "/nowhere", true); // so that ffmpeg is not started for each damaged header
    return cmocka_run_group_tests(tests, NULL, NULL);
}
