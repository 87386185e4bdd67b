#include "labels/tags.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#include "base/memory.h"

static bool add_trimmed(Names *tags, const char *start, const char *end, Error *err) {
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    if (start == end)
        return true;
    char *tag = format_text(err, "%.*s", (int)(end - start), start);
    bool ok = tag && names_add(tags, tag, err) >= 0;
    free(tag);
    return ok;
}

static bool is_inside_name(const char *name, const char *comma) {
    name += strspn(name, " ");
    return isupper((unsigned char)*name) && comma[1] == ' ' && islower((unsigned char)comma[2]);
}

static bool split_plain(const char *text, const char *end, Names *tags, bool *guessed, Error *err) {
    char separator = memchr(text, ';', (size_t)(end - text)) ? ';' : ',';
    for (const char *at = text; at < end; at++) {
        if (*at != separator)
            continue;
        if (separator == ',' && is_inside_name(text, at)) {
            *guessed = true;
            continue;
        }
        if (!add_trimmed(tags, text, at, err))
            return false;
        text = at + 1;
    }
    return add_trimmed(tags, text, end, err);
}

// Items in single or double quotes, with or without commas between them (NumPy writes none).
static bool split_python(const char *cell, const char *end, Names *tags, Error *err) {
    char *item = copy_text(cell, err);
    bool ok = item;
    for (const char *at = cell + 1; ok && (at += strspn(at, ", \n")) < end; at++) {
        char quote = *at++, *to = item;
        for (; at < end && *at != quote; at++) {
            at += *at == '\\' && at + 1 < end;
            *to++ = *at;
        }
        ok = (quote == '\'' || quote == '"') && at < end
                 ? add_trimmed(tags, item, to, err)
                 : FAIL(err, "%s is not a list of names in quotes", cell);
    }
    free(item);
    return ok;
}

static bool split_list(const char *cell, const char *end, Names *tags, Error *err) {
    json_t *list = json_loads(cell, 0, NULL);
    bool ok = list ? true : split_python(cell, end, tags, err);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const char *tag = json_string_value(json_array_get(list, i));
        ok = tag ? !*tag || names_add(tags, tag, err) >= 0
                 : FAIL(err, "the list holds something else than names: %s", cell);
    }
    json_decref(list);
    return ok;
}

bool tags_split(const char *cell, Names *tags, bool *guessed, Error *err) {
    const char *end = cell + strlen(cell), *bracket = *cell ? strchr("[({", *cell) : NULL;
    if (!bracket)
        return split_plain(cell, end, tags, guessed, err);
    bool is_closed = strchr("])}", end[-1]),
         is_quoted = strchr("'\"", cell[1 + strspn(cell + 1, " ")]);
    if (is_quoted && !is_closed)
        return FAIL(err, "the list %s is not closed; in a CSV file it needs double quotes", cell);
    if (is_quoted)
        return split_list(cell, end - 1, tags, err);
    if (*cell == '[' && strchr(cell, ']') == end - 1)
        return split_plain(cell + 1, end - 1, tags, guessed, err);
    return split_plain(cell, end, tags, guessed, err);
}

static char *join_as_json(const char *const *names, int count, Error *err) {
    json_t *list = json_array();
    bool ok = list;
    for (int i = 0; ok && i < count; i++)
        ok = json_array_append_new(list, json_string(names[i])) == 0;
    char *cell = ok ? json_dumps(list, 0) : NULL;
    json_decref(list);
    if (!cell)
        error_set(err, "a class name is not UTF-8");
    return cell;
}

char *tags_join(const char *const *names, int count, Error *err) {
    size_t size = 1;
    for (int i = 0; i < count; i++) {
        if (strpbrk(names[i], ",;") || strchr(" [({", names[i][0]))
            return join_as_json(names, count, err);
        size += strlen(names[i]) + 1;
    }
    char *cell = allocate(size, 1, err), *end = cell;
    for (int i = 0; cell && i < count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), names[i]);
    return cell;
}
