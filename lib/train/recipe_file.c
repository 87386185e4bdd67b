// Recipes as text: lines of "key = value", with the long options as keys.
#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "train/recipe.h"

enum { MAX_RECIPE_BYTES = 1 << 20, MAX_NESTING = 16 };
static const char BLANKS[] = " \t", BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

typedef struct {
    Recipe *recipe;
    const Command *command;
    Option options[MAX_OPTIONS];
} Reader;

static bool read_file(Reader *reader, const char *path, int depth, Error *err);

// `name` is relative to the file that includes it.
static bool include(Reader *reader, const char *path, const char *name, int depth, Error *err) {
    if (depth == MAX_NESTING)
        return FAIL(err, "recipes are nested more than %d deep", MAX_NESTING);
    int folder = name[0] == '/' ? 0 : (int)(path_base(path) - path);
    char *included = format_text(err, "%.*s%s", folder, path, name);
    bool ok = included && read_file(reader, included, depth + 1, err);
    free(included);
    return ok;
}

static bool apply(Reader *reader, const char *key, const char *value, Error *err) {
    const Option *option = reader->options;
    while (option->name && strcmp(option->name, key) != 0)
        option++;
    if (!option->name)
        return FAIL(err, "unknown key \"%s\"", key);
    if (reader->command && command_has(reader->command, key))
        return true;
    int kept = names_add(&reader->recipe->texts, value, err);
    return (kept >= 0 && option_set(option, reader->recipe->texts.items[kept], err)) ||
           FAIL_IN(err, "%s", key);
}

// Cuts `line` into its key, which it returns in the options' spelling, and its value.
static char *split_line(char *line, char **value) {
    char *end = line + strcspn(line, "#");
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    char *key = line + strspn(line, BLANKS), *key_end = key + strcspn(key, " \t=");
    *value = key_end + strspn(key_end, " \t=");
    *key_end = '\0';
    for (char *letter = key; *letter; letter++)
        *letter = *letter == '_' ? '-' : (char)tolower((unsigned char)*letter);
    return key;
}

static bool read_file(Reader *reader, const char *path, int depth, Error *err) {
    size_t size;
    char *text = file_read(path, MAX_RECIPE_BYTES, &size, err), *rest = text;
    if (!text)
        return false;
    bool ok = strlen(text) == size || FAIL(err, "%s: not UTF-8 text", path);
    ok = ok && names_add(&reader->recipe->files, path, err) >= 0;
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        rest += strlen(BYTE_ORDER_MARK);
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    for (int number = 1; ok && rest; number++) {
        char *value, *key = split_line(strsep(&rest, line_end), &value);
        if (strcmp(key, "recipe") == 0)
            ok = include(reader, path, value, depth, err);
        else if (*key || *value)
            ok = apply(reader, key, value, err) || FAIL_IN(err, "%s: line %d", path, number);
    }
    free(text);
    return ok;
}

bool recipe_read(Recipe *recipe, const char *path, const Command *command, Error *err) {
    Reader reader = {.recipe = recipe, .command = command};
    recipe_options(recipe, reader.options);
    return read_file(&reader, path, 0, err);
}

static void print_setting(FILE *out, const Option *option) {
    if (option->text && *option->text)
        fprintf(out, "%s = %s\n", option->name, *option->text);
    else if (option->choice && *option->choice != UNSET)
        fprintf(out, "%s = %s\n", option->name,
                choice_name(option->argument, *option->choice).text);
    else if (option->real && *option->real != UNSET)
        fprintf(out, "%s = %.15g\n", option->name, *option->real);
    else if (option->wide || (option->integer && *option->integer != UNSET))
        fprintf(out, "%s = %lld\n", option->name, option->wide ? *option->wide : *option->integer);
}

bool recipe_print(const Recipe *recipe, FILE *out, Error *err) {
    char *text = recipe_text(recipe, err);
    if (!text)
        return false;
    for (int i = 0; i < recipe->files.count; i++) {
        const char *path = recipe->files.items[i];
        fprintf(out, "# from %.*s\n", (int)strcspn(path, "\n"), path);
    }
    fputs(text, out);
    free(text);
    return flush_checked(out, "stdout", err);
}

char *recipe_text(const Recipe *recipe, Error *err) {
    Recipe copy = *recipe;
    Option options[MAX_OPTIONS];
    recipe_options(&copy, options);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (const Option *option = options; out && option->name; option++)
        print_setting(out, option);
    if (out && fclose(out) == 0)
        return text;
    free(text);
    error_set(err, "out of memory");
    return NULL;
}
