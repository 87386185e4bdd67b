// The rule that no run destroys a file, and whole-file output.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "folder.h"

static Error err;

static void write_output(const char *path, const char *text) {
    OutputFile file;
    assert_ok(output_open(&file, path, &err), err);
    fputs(text, file.stream);
    assert_ok(output_commit(&file, &err), err);
}

static void assert_holds(const char *path, const char *text) {
    size_t size;
    char *data = file_read(path, 1 << 20, &size, &err);
    assert_ok(data, err);
    assert_string_equal(data, text);
    free(data);
}

// A folder with the file a, and a link and a hard link to it.
static int enter_folder(void **state) {
    if (enter_new_folder(state) != 0)
        return -1;
    file_roles_clear();
    force_replacement = false;
    put_file("a", "old");
    return symlink("a", "soft") || link("a", "hard");
}

static const char *const NAMES_OF_A[] = {"a", "./a", "soft", "hard"};

static void an_input_is_no_output_under_any_name_even_if_forced(void **state) {
    (void)state;
    force_replacement = true;
    for (int i = 0; i < 4; i++) {
        OutputFile file;
        file_roles_clear();
        assert_holds("a", "old");
        assert_refused(output_open(&file, NAMES_OF_A[i], &err), err, "input");

        file_roles_clear();
        assert_ok(output_reserve(NAMES_OF_A[i], FILE_EDITABLE, &err), err);
        assert_refused(input_open("a", &err) >= 0, err, "output");
    }
}

static void stdin_is_an_input(void **state) {
    (void)state;
    int saved = dup(STDIN_FILENO), file = open("a", O_RDONLY);
    dup2(file, STDIN_FILENO);
    bool reserved = output_reserve("hard", FILE_GENERATED, &err);
    dup2(saved, STDIN_FILENO);
    close(saved);
    close(file);
    assert_refused(reserved, err, "on stdin");
}

static void two_outputs_differ_even_if_neither_exists(void **state) {
    (void)state;
    assert_int_equal(symlink("new", "dangling"), 0);
    const char *const pairs[][2] = {
        {"a", "hard"}, {"new", "new"}, {"new", "./new"}, {"dangling", "new"}, {"-", "-"}};
    for (int i = 0; i < 5; i++) {
        file_roles_clear();
        assert_ok(output_reserve(pairs[i][0], FILE_UPDATED, &err), err);
        assert_refused(output_reserve(pairs[i][1], FILE_GENERATED, &err), err, "output");
    }
    file_roles_clear();
    assert_ok(output_reserve("/dev/null", FILE_EDITABLE, &err), err);
    assert_ok(output_reserve("/dev/null", FILE_EDITABLE, &err), err);
}

static void a_table_is_replaced_only_by_force(void **state) {
    (void)state;
    assert_refused(output_reserve("a", FILE_EDITABLE, &err), err, "--force");
    force_replacement = true;
    assert_ok(output_reserve("a", FILE_EDITABLE, &err), err);
    write_output("a", "new");
    assert_holds("a", "new");
}

static void what_cannot_be_written_is_known_beforehand(void **state) {
    (void)state;
    assert_refused(output_reserve("none/b", FILE_GENERATED, &err), err, "none/b: No such");
    assert_refused(output_reserve("a/b", FILE_GENERATED, &err), err, "a/b: Not a directory");
    assert_refused(output_reserve(".", FILE_GENERATED, &err), err, "Is a directory");
}

static void an_update_keeps_the_mode_and_the_link(void **state) {
    (void)state;
    assert_int_equal(chmod("a", 0640), 0);
    assert_holds("soft", "old");
    assert_ok(output_reserve("soft", FILE_UPDATED, &err), err);
    write_output("soft", "first");
    write_output("soft", "second");
    assert_holds("a", "second");
    struct stat info;
    assert_int_equal(stat("a", &info), 0);
    assert_int_equal(info.st_mode & 0777, 0640);
}

static void a_fifo_is_neither_removed_nor_walked_into(void **state) {
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    output_remove("fifo");
    assert_int_equal(access("fifo", F_OK), 0);
    Names files = {0};
    assert_ok(folder_walk(".", &files, &err), err);
    assert_int_equal(files.count, 3);
    assert_int_equal(names_find(&files, "fifo"), -1);
    names_free(&files);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_new_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_input_is_no_output_under_any_name_even_if_forced),
        IN_FOLDER(stdin_is_an_input),
        IN_FOLDER(two_outputs_differ_even_if_neither_exists),
        IN_FOLDER(a_table_is_replaced_only_by_force),
        IN_FOLDER(what_cannot_be_written_is_known_beforehand),
        IN_FOLDER(an_update_keeps_the_mode_and_the_link),
        IN_FOLDER(a_fifo_is_neither_removed_nor_walked_into),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
