// Recipes as text: whatever is printed reads back, however it is then spelt.
#include <ctype.h>
#include <math.h>

#include "base/random.h"
#include "folder.h"
#include "train/recipe.h"

static Recipe random_recipe(Random *random) {
    Recipe recipe = recipe_default();
    Option options[MAX_OPTIONS];
    recipe_options(&recipe, options);
    for (const Option *option = options; option->name; option++) {
        double value = random_uniform(random, option->min, option->max);
        if (option->real)
            *option->real = value;
        else if (option->integer)
            *option->integer = (int)ceil(value);
        else if (option->wide)
            *option->wide = (long long)ceil(value);
        else if (option->choice)
            *option->choice = (int)random_below(random, 2);
    }
    return recipe;
}

static void write_respelt(char *text, Random *random) {
    static const char *const SIGNS[] = {"=", " = ", "\t", "  "};
    static const char *const ENDS[] = {"\n", "\r\n", " # a = b\n", "\n\n  "};
    FILE *file = fopen("recipe", "w");
    assert_non_null(file);
    for (char *line; *(line = strsep(&text, "\n"));) {
        for (const char *letter = strsep(&line, " "); *letter; letter++)
            fputc(random_below(random, 2) ? *letter
                  : *letter == '-'        ? '_'
                                          : toupper(*letter),
                  file);
        fputs(SIGNS[random_below(random, 4)], file);
        fputs(line + strlen("= "), file);
        fputs(ENDS[random_below(random, 4)], file);
    }
    fclose(file);
}

static void any_recipe_reads_back(void **state) {
    (void)state;
    Error err;
    for (int seed = 0; seed < 50; seed++) {
        Random random = random_seeded(seed);
        Recipe written = random_recipe(&random), read = recipe_default();
        char *before = recipe_text(&written, &err), *copy = recipe_text(&written, &err);
        assert_ok(before && copy, err);
        write_respelt(copy, &random);
        assert_ok(recipe_read(&read, "recipe", NULL, &err), err);
        char *after = recipe_text(&read, &err);
        assert_string_equal(after, before);
        free(before);
        free(copy);
        free(after);
        recipe_free(&read);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(any_recipe_reads_back, enter_new_folder, remove_new_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
