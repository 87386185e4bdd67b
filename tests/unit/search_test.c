// The search against a plain one in doubles, over chunk ends, record sizes and kernel variants.
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "kernel/variant.h"
#include "search/scan.h"
#include "stream/writer.h"
#include "unit.h"

enum { STEP = 2, LENGTH = 3, CLIPS = 4, WANTED = 100000 };

enum { FRAMES = 9001 + 3 + 700 };
static const int CLIP_FRAMES[CLIPS] = {9001, 0, 3, 700};

typedef struct {
    char path[32], *paths[1];
    int width;
    float *frames;
    Embeddings embeddings;
    Whitening whitening;
    Query query;
} Fixture;

static void write_stream(const Fixture *fixture, int fd, Random *random) {
    Error err;
    Header header = {.kind = KIND_EMBEDDING, .width = fixture->width, .hop = 1, .rate = 8};
    StreamWriter *writer = stream_create(fd, &header, &err);
    assert_ok(writer, err);
    const float *values = fixture->frames;
    for (int clip = 0; clip < CLIPS; clip++) {
        const char name[] = {(char)('a' + clip), '\0'};
        Record start = {.type = RECORD_CLIP_START, .clip.name = name};
        Record end = {.type = RECORD_CLIP_END, .whole = true, .duration = CLIP_FRAMES[clip] / 8.0};
        assert_ok(stream_write(writer, &start, &err), err);
        for (int left = CLIP_FRAMES[clip], count = 1; left; left -= count) {
            count = random_below(random, 4) ? count : 1 + (int)random_below(random, 90);
            count = MIN(count, left);
            assert_ok(stream_write_frames(writer, values, count, &err), err);
            values += count * fixture->width;
        }
        assert_ok(stream_write(writer, &end, &err), err);
    }
    assert_ok(stream_write(writer, &(Record){.type = RECORD_END}, &err), err);
    stream_writer_free(writer);
}

// Neighbouring values are correlated and off centre. Frame `spoilt` holds a NaN, unless it is 0.
static void open_fixture(Fixture *fixture, int width, int spoilt) {
    Error err;
    Random random = random_seeded(width);
    *fixture = (Fixture){.path = "/tmp/search-XXXXXX", .paths = {fixture->path}, .width = width};
    fixture->frames = allocate(FRAMES * width, sizeof(float), &err);
    for (int i = 1; i < FRAMES * width; i++)
        fixture->frames[i] = 0.3f + 0.8f * fixture->frames[i - 1] + (float)random_normal(&random);
    fixture->frames[spoilt * width] = spoilt ? NAN : 0;
    int fd = mkstemp(fixture->path);
    write_stream(fixture, fd, &random);
    close(fd);
    assert_ok(embeddings_open(&fixture->embeddings, fixture->paths, 1, &err), err);
}

static void close_fixture(Fixture *fixture) {
    query_free(&fixture->query);
    whitening_free(&fixture->whitening);
    embeddings_close(&fixture->embeddings);
    free(fixture->frames);
    unlink(fixture->path);
    file_roles_clear();
}

static bool search(Fixture *f, int wanted, Matches *matches, Error *err) {
    if (!f->query.vector && !(whitening_estimate(&f->whitening, &f->embeddings, err) &&
                              query_add(&f->query, "d@10-11", &f->embeddings, &f->whitening, err) &&
                              query_finish(&f->query, &f->whitening, err)))
        return false;
    Pool *pool = pool_create(3, err);
    bool ok = scan_embeddings(&f->embeddings, &f->whitening, &f->query, LENGTH * STEP / 8.0, wanted,
                              pool, matches, err);
    pool_free(pool);
    return ok;
}

static double plain_cosine(const Fixture *f, FrameRange range) {
    const Whitening *space = &f->whitening;
    double sum[256] = {0}, dot = 0, energy = 0;
    for (int64_t frame = range.first; frame < range.end; frame++) {
        int64_t step_frames = MIN(STEP, range.end - frame + (frame - range.first) % STEP);
        for (int i = 0; i < f->width; i++)
            sum[i] += (double)(f->frames[frame * f->width + i] - space->centre[i]) *
                      space->scale[i] / (double)step_frames;
    }
    for (int j = 0; j < f->width; j++) {
        double value = space->matrix ? 0 : sum[j];
        for (int i = 0; space->matrix && i < f->width; i++)
            value += sum[i] * space->matrix[i * space->stride + j];
        dot += value * f->query.vector[j];
        energy += value * value;
    }
    return dot / sqrt(energy);
}

// The count of windows that beat their neighbours in a clip, each of which must be a match.
static size_t check_clip(const Fixture *f, const EmbeddedClip *clip, const float *found) {
    static double scores[FRAMES];
    const int steps = (int)CEIL_DIV(clip->frames, STEP);
    const int windows = steps ? MAX(steps - LENGTH + 1, 1) : 0;
    for (int i = 0; i < windows; i++)
        scores[i] =
            plain_cosine(f, (FrameRange){clip->first + i * STEP,
                                         clip->first + MIN((i + LENGTH) * STEP, clip->frames)});
    size_t peaks = 0;
    for (int i = 0; i < windows; i++) {
        const int64_t first = clip->first + i * STEP;
        bool is_peak =
            first + LENGTH * STEP <= f->query.excluded->first || first >= f->query.excluded->end;
        for (int other = MAX(i - LENGTH + 1, 0); other < MIN(i + LENGTH, windows); other++)
            is_peak &= scores[other] <= scores[i];
        if (is_peak)
            assert_float_equal(found[first], scores[i], 1e-4);
        peaks += is_peak;
    }
    return peaks;
}

static void matches_are_the_peaks_of_the_plain_cosine(void **state) {
    (void)state;
    static const int WIDTHS[] = {70, 133};
    for (int run = 0; run < 2 * ((int)variant_best() + 1); run++) {
        Fixture f;
        Error err;
        Matches all = {0}, best = {0};
        static float found[FRAMES];
        variant_use((Variant)(run / 2));
        open_fixture(&f, WIDTHS[run % 2], 0);
        assert_ok(search(&f, WANTED, &all, &err), err);
        memset(found, 0, sizeof found);
        for (size_t i = 0; i < all.count; i++)
            found[all.items[i].span.first] = all.items[i].score;
        size_t peaks = 0;
        for (int clip = 0; clip < CLIPS; clip++)
            peaks += check_clip(&f, &f.embeddings.clips[clip], found);
        assert_int_equal(all.count, peaks);

        assert_ok(search(&f, 7, &best, &err), err);
        assert_int_equal(best.count, 7);
        for (size_t i = 0; i < best.count; i++)
            assert_int_equal(best.items[i].span.first, all.items[i].span.first);
        free(all.items);
        free(best.items);
        close_fixture(&f);
    }
}

static void whitening_centres_and_decorrelates(void **state) {
    (void)state;
    Fixture f;
    Error err;
    open_fixture(&f, 20, 0);
    assert_ok(whitening_estimate(&f.whitening, &f.embeddings, &err), err);
    StepReader reader = {.whitening = &f.whitening, .frames.embeddings = &f.embeddings};
    assert_ok(step_reader_read(&reader, 0, 4500 * STEP, &err), err);
    double mean = 0, square = 0, product = 0;
    for (int i = 0; i < 4500; i++) {
        const float *step = reader.steps + i * f.whitening.stride;
        mean += step[10];
        square += step[10] * step[10];
        product += step[10] * step[11];
    }
    assert_true(fabs(mean / 4500) < 0.05);
    assert_true(fabs(product / square) < 0.35); // from 0.8; shrinkage leaves some
    step_reader_close(&reader);
    close_fixture(&f);
}

static void a_nan_names_its_clip(void **state) {
    (void)state;
    for (int frame = FRAMES - 20; frame < FRAMES; frame += 3) {
        Fixture f;
        Error err;
        Matches matches = {0};
        open_fixture(&f, 5, frame);
        assert_refused(search(&f, 5, &matches, &err), err, "clip \"d\" holds NaN");
        free(matches.items);
        close_fixture(&f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_are_the_peaks_of_the_plain_cosine),
        cmocka_unit_test(whitening_centres_and_decorrelates),
        cmocka_unit_test(a_nan_names_its_clip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
