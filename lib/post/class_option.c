#include "post/class_option.h"

#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "post/settings_table.h"
#include "stream/settings.h"

// Where numbers go: into `settings` as the option says or, without an option, into `values`.
typedef struct {
    const ClassOption *option;
    const Names *classes;
    ClassSettings *settings;
    double *values;
    double min, max;
    int position; // of the next number in a list of all classes, or -1
} Target;

static void set(const Target *target, int class_index, double value) {
    if (!target->option) {
        target->values[class_index] = value;
        return;
    }
    ClassSettings *settings = &target->settings[class_index];
    *(double *)((char *)settings + target->option->offset) = value;
    if (target->option->imply)
        target->option->imply(settings);
}

static Field field_of(const ClassOption *option) {
    int index = 0;
    while (class_field(index).offset != option->offset)
        index++;
    return class_field(index);
}

static bool apply_item(Target *target, char *item, Error *err) {
    char *equals = strrchr(item, '=');
    double value;
    if (!parse_real(equals ? equals + 1 : item, target->min, target->max, &value, err))
        return false;
    if (!target->classes)
        return true;
    if (!equals && target->position < 0) {
        for (int c = 0; c < target->classes->count; c++)
            set(target, c, value);
        return true;
    }
    if (equals)
        *equals = '\0';
    int c = equals ? class_require(target->classes, item, err) : target->position++;
    if (c >= 0)
        set(target, c, value);
    return c >= 0;
}

// A comma ends an item only after a number, since class names may hold commas.
static char *item_end(char *item, bool positional) {
    char *end;
    strtod(item, &end);
    char *equals = positional || (end > item && *end == ',') ? NULL : strchr(item, '=');
    char *from = equals ? equals : item;
    return from + strcspn(from, ",");
}

static bool apply_text(Target target, char *text, Error *err) {
    int count = 1;
    for (const char *c = text; *c; c++)
        count += *c == ',';
    target.position = count > 1 && !strchr(text, '=') ? 0 : -1;
    if (target.position == 0 && target.classes && count != target.classes->count)
        return FAIL(err, "%d numbers for %d classes", count, target.classes->count);
    for (bool more = true; more;) {
        char *end = item_end(text, target.position >= 0);
        more = *end;
        *end = '\0';
        if (!apply_item(&target, text, err))
            return false;
        text = end + 1;
    }
    return true;
}

static bool apply_list(Target target, const TextList *given, Error *err) {
    bool ok = true;
    for (int i = 0; ok && i < given->count; i++) {
        char *text = copy_text(given->items[i], err);
        ok = text && apply_text(target, text, err);
        free(text);
    }
    return ok;
}

bool class_options_apply(const ClassOption *options, const Names *classes, ClassSettings *settings,
                         Error *err) {
    for (const ClassOption *option = options; option->name; option++) {
        Field field = field_of(option);
        Target target = {option, classes, settings, .min = field.min, .max = field.max};
        if (!apply_list(target, &option->given, err))
            return FAIL_IN(err, "--%s", option->name);
    }
    return true;
}

bool class_numbers_read(const TextList *given, double max, const Names *classes, double *values,
                        Error *err) {
    return apply_list((Target){.classes = classes, .values = values, .max = max}, given, err);
}
