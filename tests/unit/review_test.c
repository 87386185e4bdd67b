// Folder and file names of any bytes: they are safe, and read back.
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"
#include "review/class_folder.h"
#include "review/cut_names.h"
#include "unit.h"

static void random_name(Random *random, char name[256]) {
    static const char *const PIECES[] = {
        "a",     "%",     "2F",       "41",   ".",
        "/",     " ",     "\\",       "\n",   "-",
        "other", "Noise", "\xc3\xa9", "\xff", "_1.000-2.000_0123abcd_"};
    int length = 0;
    for (int left = 1 + (int)random_below(random, 6); left; left--)
        length += sprintf(name + length, "%s", PIECES[random_below(random, COUNT_OF(PIECES))]);
}

static void class_folders_are_safe_and_read_back(void **state) {
    (void)state;
    Random random = random_seeded(1);
    for (int i = 0; i < 20000; i++) {
        Error err;
        char name[256];
        random_name(&random, name);
        char *folder = class_to_folder(name, &err), *class = folder_to_class(folder, &err);
        assert_string_equal(class, name);
        assert_null(strpbrk(folder, "/\\\n\xff"));
        assert_true(folder[0] != '.' && !is_counter_folder(folder));
        free(folder);
        free(class);
    }
}

static void a_cut_is_known_by_its_name(void **state) {
    (void)state;
    Random random = random_seeded(2);
    char folder[] = "/tmp/review-XXXXXX";
    assert_non_null(mkdtemp(folder));
    for (int i = 0; i < 500; i++) {
        Error err;
        char recording[256], class[256];
        random_name(&random, recording);
        random_name(&random, class);
        CutPlace place = {(uint32_t)random_bits(&random), random_uniform(&random, 0, 1e5), 0};
        place.offset = place.onset + random_uniform(&random, 0, 3) * (i % 2);
        char *class_folder = class_to_folder(class, &err);
        char *name = cut_name(recording, place, class_folder, &err);
        char *path = format_text(&err, "%s/%s", folder, name);
        fclose(fopen(path, "w"));

        EarlierCuts cuts = {0};
        assert_ok(earlier_cuts_read(&cuts, folder, &err), err);
        assert_non_null(earlier_cuts_find(&cuts, place, class_folder));
        assert_null(earlier_cuts_find(&cuts, place, "Dog"));
        place.onset = place.offset = place.offset + 0.01;
        assert_null(earlier_cuts_find(&cuts, place, class_folder));
        earlier_cuts_free(&cuts);
        unlink(path);
        free(path);
        free(name);
        free(class_folder);
    }
    rmdir(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(class_folders_are_safe_and_read_back),
        cmocka_unit_test(a_cut_is_known_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
