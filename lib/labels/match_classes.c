// Class names that differ only in their spelling are one class.
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "labels/fields.h"
#include "labels/match.h"

// Writes what all spellings of the name have in common. A tab or a line break counts as its escape,
// since that is how Audacity's and Raven's files hold it.
static const char *class_key(const char *name, NormalText *key) {
    NormalText buffer;
    const char *from = utf8_normalize(name, true, &buffer);
    from += strspn(from, " ");
    size_t length = strlen(from);
    while (length && (from[length - 1] == ' ' || from[length - 1] == '.'))
        length--;
    if (2 * length >= sizeof key->text)
        return name;
    char *to = key->text;
    for (const char *end = from + length; from < end; from++) {
        const char *escape = line_escape(*from);
        if (escape)
            to = stpcpy(to, escape);
        else
            *to++ = (char)(*from == ' ' ? '_' : *from);
    }
    *to = '\0';
    return key->text;
}

int class_find(const Names *classes, const char *name) {
    int found = names_find(classes, name), alike = 0;
    if (found >= 0)
        return found;
    NormalText wanted_buffer, buffer;
    const char *wanted = class_key(name, &wanted_buffer);
    for (int i = 0; i < classes->count; i++) {
        const char *class = classes->items[i];
        bool starts_plain = isalnum((unsigned char)*class) && (unsigned char)class[1] < 0x80;
        if (starts_plain && tolower((unsigned char)*class) != tolower((unsigned char)*wanted))
            continue;
        if (strcmp(class_key(class, &buffer), wanted) == 0) {
            found = i;
            alike++;
        }
    }
    return alike == 1 ? found : -1;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool labels_add_classes(const Labels *labels, Names *classes, Error *err) {
    enum { MAX_SPELLINGS = 10000 };
    const Names *names = &labels->classes.names;
    if (names->count > MAX_SPELLINGS)
        return FAIL(err, "%s: more than %d classes", labels->path, MAX_SPELLINGS);
    char **sorted = allocate(names->count, sizeof *sorted, err);
    if (!sorted)
        return false;
    for (int i = 0; i < names->count; i++)
        sorted[i] = names->items[i];
    qsort(sorted, names->count, sizeof *sorted, compare_texts);
    Names keys = {0};
    NormalText buffer;
    bool ok = true;
    for (int i = 0; ok && i < classes->count; i++)
        ok = names_add(&keys, class_key(classes->items[i], &buffer), err) >= 0;
    for (int i = 0; ok && i < names->count; i++) {
        int known = keys.count, key = names_add(&keys, class_key(sorted[i], &buffer), err);
        ok = key >= 0;
        if (ok && (key == known || class_find(classes, sorted[i]) < 0))
            ok = names_add(classes, sorted[i], err) >= 0;
    }
    names_free(&keys);
    free(sorted);
    return ok;
}
