#include "unit.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "audio/presets.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "stream/codec.h"
#include "stream/reader.h"
#include "stream/writer.h"

static char path[] = "/tmp/sedpipe-stream-XXXXXX";
static char *const paths[] = {path};
static const float VALUES[] = {0.25f, 1, 0, 0.5f, 0.75f, 0.125f};
static const Extras EXTRAS = {"\xa1x\x92\x01\xc0", 5, 1};
static Error err;

static void write_sample(int fd, const char *name) {
    Decision decisions[] = {{0.6, 0.4, 0.1, 0.2}, {0.5, 0.5, 0, 0}};
    Header header = {.kind = KIND_POSTERIOR,
                     .width = 2,
                     .hop = 1024,
                     .rate = 16000,
                     .has_front_end = true,
                     .front_end = frontend_preset(PRESET_DACRNN),
                     .decisions = decisions,
                     .extras = EXTRAS};
    names_add(&header.classes, "Dog", &err);
    names_add(&header.classes, "Cat", &err);
    assert_ok(profiles_default(&header.profiles, 2, 0.448, &err), err);
    const ClipEvent event = {0.5, 1.5, "Dog"};
    const char *const tags[] = {"Cat"};
    const Record records[] = {
        {RECORD_CLIP_START,
         .clip = {name, true, 1.5e9, true, 7, true, &event, 1, true, tags, 1, DOMAIN_REAL,
                  "/site/a.wav", 2, 8000},
         .extras = EXTRAS},
        {RECORD_TAGS, .values = VALUES},
        {RECORD_FRAMES, .values = VALUES, .frame_count = 3},
        {RECORD_OTHER, .extras = {"\xa4type\xa1z", 7, 1}},
        {RECORD_CLIP_END, .duration = 0.15, .whole = true},
        {RECORD_END, .failed = 2},
    };
    StreamWriter *writer = stream_create(fd, &header, &err);
    assert_ok(writer, err);
    for (size_t i = 0; i < COUNT_OF(records); i++)
        assert_ok(stream_write(writer, &records[i], &err), err);
    stream_writer_free(writer);
    header.decisions = NULL;
    header.extras.bytes = NULL;
    header_free(&header);
}

static int fresh_file(void) {
    return open(path, O_RDWR | O_TRUNC);
}

static char *sample_bytes(size_t *size) {
    int fd = fresh_file();
    write_sample(fd, "a.wav");
    close(fd);
    char *bytes = file_read(path, 1 << 20, size, &err);
    assert_ok(bytes, err);
    return bytes;
}

// The failure count at the end, or -1.
static int64_t read_all(void) {
    StreamReader *reader = stream_open(paths, 1, KIND_ANY, &err);
    Record record = {0};
    bool ok = reader;
    while (ok && record.type != RECORD_END)
        ok = stream_read(reader, &record, &err);
    stream_close(reader);
    return ok ? record.failed : -1;
}

static bool accepts(const void *bytes, size_t size) {
    int fd = fresh_file();
    assert_int_equal(write(fd, bytes, size), size);
    close(fd);
    return read_all() >= 0;
}

static void copies_of_what_was_read_write_the_same_bytes(void **state) {
    (void)state;
    size_t size;
    char *bytes = sample_bytes(&size), again[4096];
    StreamReader *reader = stream_open(paths, 1, KIND_POSTERIOR, &err);
    assert_ok(reader, err);
    Header header;
    assert_ok(header_copy(&header, stream_header(reader), &err), err);
    enum { COUNT = 6 };
    Record *records[COUNT], record;
    for (int i = 0; i < COUNT; i++) {
        assert_ok(stream_read(reader, &record, &err), err);
        records[i] = record_clone(&record, 2, &err);
        if (record.type == RECORD_FRAMES)
            assert_memory_equal(bytes + stream_values_place(reader).offset, VALUES, sizeof VALUES);
    }
    stream_close(reader);

    int fd = fresh_file();
    StreamWriter *writer = stream_create(fd, &header, &err);
    for (int i = 0; i < COUNT; i++) {
        assert_ok(stream_write(writer, records[i], &err), err);
        free(records[i]);
    }
    assert_int_equal(pread(fd, again, sizeof again, 0), size);
    assert_memory_equal(again, bytes, size);
    stream_writer_free(writer);
    header_free(&header);
    close(fd);
    free(bytes);
}

static void joined_streams_add_failures_but_share_no_name(void **state) {
    (void)state;
    int fd = fresh_file();
    write_sample(fd, "a.wav");
    write_sample(fd, "b.wav");
    assert_int_equal(read_all(), 4);
    write_sample(fd, "a.wav");
    assert_refused(read_all() >= 0, err, "two clips are named \"a.wav\"");
    close(fd);
}

static void every_cut_is_noticed(void **state) {
    (void)state;
    size_t size;
    char *bytes = sample_bytes(&size);
    for (size_t cut = 1; cut < size; cut++)
        assert_refused(accepts(bytes, cut), err, "cut short");
    free(bytes);
}

static void damage_is_read_or_refused_by_name(void **state) {
    (void)state;
    size_t size;
    char *bytes = sample_bytes(&size);
    Random random = random_seeded(1);
    for (int trial = 0; trial < 2000; trial++) {
        char *at = bytes + random_below(&random, size), was = *at;
        *at = (char)random_bits(&random);
        if (!accepts(bytes, size))
            assert_non_null(strstr(err.text, path));
        *at = was;
    }
    free(bytes);
}

static void claims_and_foreign_input_are_refused(void **state) {
    (void)state;
    char deep[100];
    memset(deep, 0x81, sizeof deep);
    assert_refused(accepts(deep, sizeof deep), err, "nested deeper");
    assert_refused(accepts("\x81\xa1x\xdd\x7f\xff\xff\xff", 8), err, "limit");
    assert_refused(accepts("\x81\xa1x\xc6\x7f\xff\xff\xff", 8), err, "limit");
    assert_refused(accepts("RIFF\0\0\0\0WAVE", 12), err, "wav2mel");
    assert_refused(accepts("filename\tonset\n", 15), err, "txt2frames");
    assert_refused(accepts("\x80", 1), err, "no header");
    assert_refused(accepts("", 0), err, "empty");
}

static void a_wrong_front_end_is_named_by_field(void **state) {
    (void)state;
    FrontEnd wanted = frontend_preset(PRESET_DCASE), got = wanted;
    assert_ok(frontend_check(&got, &err) && frontend_match(&got, &wanted, &err), err);
    got.window = WINDOW_HANN;
    assert_refused(frontend_match(&got, &wanted, &err), err, "window is hann, not hamming");
    got.high_hz = 9000;
    assert_refused(frontend_check(&got, &err), err, "high_hz");
}

static void non_finite_values_are_found_anywhere(void **state) {
    (void)state;
    float values[601] = {3e38f, -3e38f};
    assert_true(floats_finite(values, COUNT_OF(values)));
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = i % 2 ? NAN : -INFINITY;
        assert_false(floats_finite(values, COUNT_OF(values)));
        values[i] = 0;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_of_what_was_read_write_the_same_bytes),
        cmocka_unit_test(joined_streams_add_failures_but_share_no_name),
        cmocka_unit_test(every_cut_is_noticed),
        cmocka_unit_test(damage_is_read_or_refused_by_name),
        cmocka_unit_test(claims_and_foreign_input_are_refused),
        cmocka_unit_test(a_wrong_front_end_is_named_by_field),
        cmocka_unit_test(non_finite_values_are_found_anywhere),
    };
    close(mkstemp(path));
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failed;
}
