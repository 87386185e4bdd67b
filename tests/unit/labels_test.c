#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"
#include "labels/decimal.h"
#include "labels/fields.h"
#include "labels/match.h"
#include "labels/table.h"

#define HEADER "filename\tonset\toffset\tevent_label\n"

static char path[] = "/tmp/labels-test-XXXXXX";
static Error err;

static const char *saved(const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

static void saved_forms_read_alike(void **state) {
    (void)state;
    static const char *const forms[] = {
        HEADER "a.wav\t0.5\t2\tDog\nb.wav\n",
        "\xef\xbb\xbf\"FileName\";Onset (s);OFFSET;Event Label\r\na.wav;0,5;2;Dog\r\nb.wav;;;",
        "Labels, May\r\r,event_label,offset,onset,filename\r0,Dog,2,\"0,5\",a.wav\r1,,,,b.wav\r",
        "# note\n" HEADER "\t\t\t\n a.wav \t5e-1\t2.\tDog\t\n" HEADER "b.wav\tNA\tnan\t\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Labels labels;
        assert_ok(labels_read(&labels, saved(forms[i]), LABELS_STRONG, NULL, &err), err);
        assert_int_equal(labels.count, 1);
        assert_true(labels.events[0].onset == 0.5 && labels.events[0].offset == 2);
        assert_int_equal(labels.clips.names.count, 2);
        assert_string_equal(labels.clips.names.items[0], "a.wav");
        assert_string_equal(labels.classes.names.items[0], "Dog");
        labels_free(&labels);
    }
}

static void bad_rows_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {HEADER "\r\na\t2\t1\tDog\n", ":3: offset 1 is before onset 2"},
        {HEADER "a\tx\t1\tDog\n", ":2: onset: \"x\" is not a number"},
        {HEADER "a\t0.5\t1,200\tDog\n", ":2: \"1,200\" is ambiguous"},
        {HEADER "a\t0\t1\t\"Dog\nb\t0\t1\tCat\n", ":2: a quote is not closed"},
        {"filename,onset,offset,event_label\na,0,5,1,5,Dog\n", ":2: 6 fields"},
        {"filename\tonset\tevent_label\n", "no header row with a column \"offset\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Labels labels;
        assert_refused(labels_read(&labels, saved(cases[i][0]), LABELS_STRONG, NULL, &err), err,
                       cases[i][1]);
        labels_free(&labels);
    }
}

static void draw_text(Random *random, const char *alphabet, char *text, size_t size) {
    size_t length = random_below(random, size);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[random_below(random, strlen(alphabet))];
    text[length] = '\0';
}

static void written_fields_read_back(void **state) {
    (void)state;
    enum { ROWS = 20000 };
    static char texts[ROWS][2][8];
    Random random = random_seeded(1);
    FILE *file = fopen(saved("x\ty\n"), "a");
    for (int row = 0; row < ROWS; row++) {
        for (int field = 0; field < 2; field++) {
            draw_text(&random, "a \t\n\"#,;=-'", texts[row][field], sizeof texts[row][field]);
            tsv_put(file, texts[row][field]);
            fputc(field ? '\n' : '\t', file);
        }
    }
    fclose(file);
    Table *table = table_open(path, &(TableFormat){.columns = &(Column){"x", false}, 1}, &err);
    assert_ok(table, err);
    for (int row = 0; row < ROWS; row++) {
        bool found;
        if (!texts[row][0][0] && !texts[row][1][0])
            continue;
        assert_ok(table_next(table, &found, &err) && found, err);
        assert_string_equal(table_text(table, 0), texts[row][0]);
        assert_string_equal(table_text(table, 1), texts[row][1]);
    }
    table_close(table);
}

static void damaged_rows_give_events_or_a_place(void **state) {
    (void)state;
    Random random = random_seeded(2);
    for (int round = 0; round < 1000; round++) {
        char text[100] = HEADER;
        draw_text(&random, "\t\t\t\t112.,\"\n\r #a", text + strlen(HEADER), 24);
        Labels labels;
        if (!labels_read(&labels, saved(text), LABELS_STRONG, NULL, &err))
            assert_memory_equal(err.text, path, strlen(path));
        for (size_t i = 0; i < labels.count; i++)
            assert_true(labels.events[i].onset <= labels.events[i].offset);
        labels_free(&labels);
    }
}

static void decimals_equal_strtod(void **state) {
    (void)state;
    Random random = random_seeded(3);
    for (int round = 0; round < 100000; round++) {
        char text[64], mark;
        double value, scale = round % 3 ? 1e3 : 1e-4;
        snprintf(text, sizeof text, round % 2 ? "%.*f" : "%.*g", round % 21,
                 random_uniform(&random, 0, scale));
        assert_ok(decimal_parse(text, 0, 1e9, &value, &mark, &err), err);
        assert_true(value == strtod(text, NULL));
    }
}

// Beside halfway between two doubles, where an approximate product would round the wrong way.
static void decimals_near_halves_equal_strtod(void **state) {
    (void)state;
    Random random = random_seeded(4);
    for (int round = 0; round < 100000; round++) {
        char text[64], mark;
        double value, below = ldexp(random_uniform(&random, 1, 2), round % 90 - 30);
        long double half = ((long double)below + nextafter(below, INFINITY)) / 2;
        snprintf(text, sizeof text, round % 2 ? "%.*Lg" : "%#.*Lg", 16 + round % 7, half);
        assert_ok(decimal_parse(text, 0, 1e30, &value, &mark, &err), err);
        assert_true(value == strtod(text, NULL));
    }
}

static void rows_of_numbers_split_as_others_do(void **state) {
    (void)state;
    enum { COUNT = 3 };
    Random random = random_seeded(5);
    int split = 0;
    for (int round = 0; round < 20000; round++) {
        char row[128], copy[128], *texts[COUNT];
        double values[COUNT];
        int length =
            snprintf(row, sizeof row, "%d;%.*f;%.*g", round, round % 22,
                     random_uniform(&random, 0, 9), round % 19, random_uniform(&random, 0, 1e-3));
        if (round % 2)
            row[(int)random_uniform(&random, 0, length - 1)] = ";., \"e-/:7\xb9"[round / 2 % 11];
        memcpy(copy, row, sizeof row);
        if (!decimal_split(row, (size_t)length, ';', '.', COUNT, texts, values)) {
            assert_string_equal(row, copy);
            continue;
        }
        Fields fields = {0};
        assert_ok(fields_split(&fields, copy, (size_t)length, ';', &err), err);
        assert_int_equal(fields.count, COUNT);
        for (int i = 0; i < COUNT; i++) {
            char *end;
            assert_string_equal(texts[i], fields.items[i]);
            assert_true(values[i] == strtod(texts[i], &end) && !*end);
        }
        fields_free(&fields);
        split++;
    }
    assert_true(split > 5000);
}

static bool bind_weak(const char *text, ClipLabels *bound) {
    static const char *const clip_names[] = {"x/a.wav", "y/a.wav", "x/b.flac", "Y_1.000_2.000"};
    Names clips = {0}, classes = {0};
    for (size_t i = 0; i < COUNT_OF(clip_names); i++)
        names_add(&clips, clip_names[i], &err);
    names_add(&classes, "Dog", &err);
    names_add(&classes, "Running_water", &err);
    Labels labels;
    assert_ok(labels_read(&labels, saved(text), LABELS_WEAK, NULL, &err), err);
    bool ok = labels_bind(&labels, &clips, &classes, false, bound, &err);
    labels_free(&labels);
    names_free(&clips);
    names_free(&classes);
    return ok;
}

static void rows_find_their_clips(void **state) {
    (void)state;
    ClipLabels bound;
    assert_ok(bind_weak("file,tags\nY_1.000_2.000.wav,running water,DOG\nB.wav,\ny/a,Dog", &bound),
              err);
    assert_memory_equal(bound.named, ((bool[]){false, true, true, true}), 4);
    assert_memory_equal(bound.first, ((size_t[]){0, 0, 1, 1, 3}), 5 * sizeof(size_t));
    assert_int_equal(bound.events[2].label, 1);
    clip_labels_free(&bound);

    static const char *const cases[][2] = {
        {"file,tags\na.wav,Dog", ":2: a.wav is ambiguous"},
        {"file,tags\np/x/b.flac,Dog\nq/x/b.flac,Dog", ":3: q/x/b.flac is ambiguous"},
        {"file,tags\ny/b.flac,Dog", ":2: y/b.flac matches no clip"},
        {"file,tags\nx/b.flac,Dog\nq/b.flac,Dog", ":3: q/b.flac matches no clip"},
        {"file,tags\nb,Dog\nb,Cow", ":3: class \"Cow\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(bind_weak(cases[i][0], &bound), err, cases[i][1]);
        clip_labels_free(&bound);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_forms_read_alike),
        cmocka_unit_test(bad_rows_are_named),
        cmocka_unit_test(written_fields_read_back),
        cmocka_unit_test(damaged_rows_give_events_or_a_place),
        cmocka_unit_test(decimals_equal_strtod),
        cmocka_unit_test(decimals_near_halves_equal_strtod),
        cmocka_unit_test(rows_of_numbers_split_as_others_do),
        cmocka_unit_test(rows_find_their_clips),
    };
    close(mkstemp(path));
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failed;
}
