#include "unit.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/utf8.h"
#include "post/class_option.h"
#include "post/numbers.h"
#include "stream/json.h"
#include "text/period.h"

static Error err;

static const char *float_text(float value) {
    static char text[NUMBER_ROOM];
    *put_float(text, value) = '\0';
    return text;
}

static void assert_reads_back(float value) {
    float direct = strtof(float_text(value), NULL),
          by_double = (float)strtod(float_text(value), NULL);
    assert_memory_equal(&direct, &value, sizeof value);
    assert_memory_equal(&by_double, &value, sizeof value);
}

static void floats_read_back_the_same(void **state) {
    (void)state;
    Random random = random_seeded(1);
    for (int trial = 0; trial < 200000; trial++) {
        uint32_t bits = (uint32_t)random_bits(&random);
        float value;
        memcpy(&value, &bits, sizeof value);
        assert_reads_back(isfinite(value) ? value : -0.0f);
    }
    for (int exponent = -149; exponent < 128; exponent++) {
        float edges[] = {ldexpf(1, exponent), (float)pow(10, floor(exponent * 0.3))};
        for (size_t i = 0; i < COUNT_OF(edges); i++) {
            assert_reads_back(edges[i]);
            assert_reads_back(nextafterf(edges[i], 0));
            assert_reads_back(nextafterf(edges[i], INFINITY));
        }
    }
    assert_string_equal(float_text(0.3f), "0.3");
    assert_string_equal(float_text(-50), "-50");
    assert_string_equal(float_text(1.5e-7f), "1.5e-07");
}

static void values_survive_json(void **state) {
    (void)state;
    Random random = random_seeded(2);
    Document document = {0};
    int parsed = 0;
    for (int trial = 0; trial < 20000; trial++) {
        char bytes[64];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)(random_bits(&random) & (i % 2 ? 0xa3 : 0xff));
        if (!document_parse(&document, bytes, sizeof bytes, &err))
            continue;
        parsed++;
        Packer direct, by_json;
        packer_init(&direct);
        packer_init(&by_json);
        msgpack_pack_object(&direct.raw, document.root);
        json_t *json = json_pack("[o]", value_to_json(&document.root));
        char *line = json_line(json, &err);
        json_t *again = json_loads(line, JSON_ALLOW_NUL, NULL);
        pack_json(&by_json, json_array_get(again, 0));
        assert_int_equal(by_json.size, direct.size);
        assert_memory_equal(by_json.bytes, direct.bytes, direct.size);
        json_decref(json);
        json_decref(again);
        free(line);
        packer_free(&direct);
        packer_free(&by_json);
    }
    assert_true(parsed > 10000);
    document_free(&document);
}

static void utf8_agrees_with_jansson(void **state) {
    (void)state;
    Random random = random_seeded(3);
    for (int trial = 0; trial < 100000; trial++) {
        char text[5] = {(char)random_bits(&random)};
        for (int i = 1; i < 4; i++)
            text[i] = (char)(0x78 + random_below(&random, 0x50));
        int wanted = 0;
        for (int length = 4; length > 0; length--) {
            json_t *valid = json_stringn(text, length);
            wanted = valid ? length : wanted;
            json_decref(valid);
        }
        assert_int_equal(utf8_length(text), wanted);
    }
}

static void periods_are_found_behind_rounded_times(void **state) {
    (void)state;
    static const double PERIODS[] = {0.064, 0.02, 707.0 / 44100, 512.0 / 48000, 10.0 / 156, 3};
    static Tick ticks[20000];
    for (size_t p = 0; p < COUNT_OF(PERIODS); p++) {
        for (size_t i = 0; i < COUNT_OF(ticks); i++)
            ticks[i] = (Tick){(int64_t)i + 1, round((double)(i + 1) * PERIODS[p] * 1000) / 1000};
        Header header = {0};
        assert_ok(period_fit(ticks, COUNT_OF(ticks), &header, &err), err);
        assert_true(fabs(frame_time(&header, 1) - PERIODS[p]) < (p == 4 ? 1e-7 : 1e-15));
    }
}

static void class_names_may_hold_commas(void **state) {
    (void)state;
    Names classes = {0};
    names_add(&classes, "Speech, male", &err);
    names_add(&classes, "Dog", &err);
    names_add(&classes, "4x4", &err);
    ClassOption options[] = {CLASS_SETTING("gate", smoothing.tag_gate, NULL), {0}};
    options[0].given = (TextList){{"0.5,Speech, male=0.25,4x4=1"}, 1};
    ClassSettings settings[3];
    assert_ok(class_options_apply(options, &classes, settings, &err), err);
    assert_true(settings[0].smoothing.tag_gate == 0.25 && settings[1].smoothing.tag_gate == 0.5 &&
                settings[2].smoothing.tag_gate == 1);
    names_free(&classes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_read_back_the_same),
        cmocka_unit_test(values_survive_json),
        cmocka_unit_test(utf8_agrees_with_jansson),
        cmocka_unit_test(periods_are_found_behind_rounded_times),
        cmocka_unit_test(class_names_may_hold_commas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
