#include "labels/class_map.h"

#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "labels/match.h"
#include "labels/table.h"

enum { MAX_LINKS = 20000 };

enum { CLASS, SOURCES };
static const Column COLUMNS[] = {
    {"class|event_label|label|new|new_name|new_class|new_label|to|target|display_name|name", true},
    {"sources|source|from|old|old_name|old_class|old_label|members|audioset|mid", true},
};

// The field of the sources: by its heading, or else the only other one. -1 if neither.
static int sources_field(const Table *table) {
    if (table_field(table, SOURCES) >= 0 || table_width(table) != 2)
        return table_field(table, SOURCES);
    return table_field(table, CLASS) == 0;
}

static bool is_header(void *context, const Table *table) {
    (void)context;
    return table_field(table, CLASS) >= 0 && sources_field(table) >= 0 &&
           table_heading(table, 0)[0] != '#';
}

// AudioSet's mid_to_display_name.tsv has no header. Its rows start like /m/09x0r.
static bool is_audioset_row(void *context, const Table *table) {
    const char *mid = table_text(table, 0);
    bool *found = context;
    *found = table_row_width(table) == 2 && mid[0] == '/' && mid[1] && mid[2] == '/';
    return *found;
}

static int find_or_add(Names *names, const char *name, Error *err) {
    int index = class_find(names, name);
    return index >= 0 ? index : names_add(names, name, err);
}

static bool add_link(ClassMap *map, int source, int label, Error *err) {
    if (source < 0 || label < 0)
        return false;
    for (size_t i = 0; i < map->link_count; i++)
        if (map->links[i].source == source && map->links[i].label == label)
            return true;
    if (map->link_count == MAX_LINKS)
        return FAIL(err, "more than %d sources", MAX_LINKS);
    if (!RESERVE(map->links, map->link_capacity, map->link_count + 1, err))
        return false;
    map->links[map->link_count++] = (ClassLink){source, label};
    return true;
}

static bool read_row(ClassMap *map, const char *class, const char *sources, Error *err) {
    if (strcmp(class, "*") == 0) {
        map->keeps_others = true;
        return true;
    }
    if (!*class)
        return FAIL(err, "the class has no name");
    if (!utf8_is_valid(class) || !utf8_is_valid(sources))
        return FAIL(err, "a name is not UTF-8: save the file in that encoding");
    int label = find_or_add(&map->classes, class, err);
    char *list = copy_text(*sources ? sources : class, err);
    Fields items = {.literal = true};
    bool ok = list && fields_split(&items, list, strlen(list), '|', err);
    for (int i = 0; ok && i < items.count; i++)
        if (items.items[i][0])
            ok = add_link(map, find_or_add(&map->sources, items.items[i], err), label, err);
    fields_free(&items);
    free(list);
    return ok;
}

bool class_map_read(ClassMap *map, const char *path, Error *err) {
    bool ok = false, found, is_audioset = false;
    const TableFormat format = {COLUMNS, COUNT_OF(COLUMNS), .context = &is_audioset,
                                .is_header = is_header, .is_row = is_audioset_row};
    *map = (ClassMap){.path = copy_text(path, err)};
    Table *table = map->path ? table_open(path, &format, err) : NULL;
    if (!table)
        goto done;
    if (!table_has_header(table) && !is_audioset) {
        error_set(err, "%s: no header row with the columns \"class\" and \"sources\"", path);
        goto done;
    }
    int class = is_audioset ? 1 : table_field(table, CLASS);
    int sources = is_audioset ? 0 : sources_field(table);
    for (;;) {
        if (!table_next(table, &found, err))
            goto done;
        if (!found)
            break;
        if (!read_row(map, table_text(table, class), table_text(table, sources), err)) {
            table_blame(table, err);
            goto done;
        }
    }
    ok = map->link_count || map->keeps_others || FAIL(err, "%s: no rows of classes", path);
done:
    table_close(table);
    return ok;
}

// Like class_find, but a failure suggests the classes that hold the name's first word.
static int require_class(const Names *classes, const char *name, Error *err) {
    enum { MAX_SUGGESTIONS = 8, FEW_CLASSES = 16 };
    int index = class_find(classes, name), shown = 0;
    if (index >= 0)
        return index;
    error_set(err, "class \"%s\" is not among the %d known", name, classes->count);
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)MIN(strcspn(name, " ,_"), sizeof word - 1), name);
    bool lists_all = classes->count <= FEW_CLASSES;
    for (int c = 0; c < classes->count && (lists_all || shown < MAX_SUGGESTIONS); c++)
        if (lists_all || strcasestr(classes->items[c], word))
            error_set(err, "%s%s \"%s\"", err->text,
                      shown++     ? ","
                      : lists_all ? ":"
                                  : ", such as",
                      classes->items[c]);
    return -1;
}

bool class_map_resolve(const ClassMap *map, const Names *columns, ClassMap *resolved, Error *err) {
    *resolved = (ClassMap){0};
    bool *is_listed = allocate(columns->count, sizeof *is_listed, err);
    bool ok = is_listed && names_copy(&resolved->sources, columns, err);
    for (size_t i = 0; ok && map && i < map->link_count; i++) {
        ClassLink link = map->links[i];
        int column = require_class(columns, map->sources.items[link.source], err);
        if (column < 0) {
            ok = FAIL_IN(err, "%s", map->path);
            break;
        }
        is_listed[column] = true;
        int label = names_add(&resolved->classes, map->classes.items[link.label], err);
        ok = add_link(resolved, column, label, err);
    }
    for (int c = 0; ok && (!map || map->keeps_others) && c < columns->count; c++)
        if (!is_listed[c])
            ok = add_link(resolved, c, names_add(&resolved->classes, columns->items[c], err), err);
    free(is_listed);
    return ok;
}

// Names may hold commas, so at each point the longest run of items that is a class counts.
static bool mark_list(const Names *classes, char *list, bool *marked, Error *err) {
    do {
        char *end = list + strlen(list);
        int class = class_find(classes, list);
        for (char *cut = end; class < 0 && --cut > list;) {
            char separator = *cut;
            if (separator != ',' && separator != '|' && separator != ';')
                continue;
            *cut = '\0';
            class = class_find(classes, list);
            *cut = separator;
            end = cut;
        }
        if (class < 0) {
            *end = '\0';
            return require_class(classes, list, err) >= 0;
        }
        marked[class] = true;
        list = end + strspn(end, ",|; ");
    } while (*list);
    return true;
}

static bool *mark_lists(const Names *classes, const TextList *lists, Error *err) {
    bool *marked = allocate(classes->count, sizeof *marked, err), ok = marked;
    for (int i = 0; ok && i < lists->count; i++) {
        char *list = copy_text(lists->items[i], err);
        ok = list && mark_list(classes, list, marked, err);
        free(list);
    }
    if (ok)
        return marked;
    free(marked);
    return NULL;
}

bool class_map_select(ClassMap *map, const TextList *keep, const TextList *drop, Error *err) {
    bool *kept = mark_lists(&map->classes, keep, err);
    bool *dropped = kept ? mark_lists(&map->classes, drop, err) : NULL;
    bool ok = dropped;
    size_t count = 0;
    for (size_t i = 0; ok && i < map->link_count; i++) {
        int label = map->links[i].label;
        if ((kept[label] || !keep->count) && !dropped[label])
            map->links[count++] = map->links[i];
    }
    if (ok)
        map->link_count = count;
    free(kept);
    free(dropped);
    return ok && (count || FAIL(err, "no class is left"));
}

void class_map_free(ClassMap *map) {
    free(map->path);
    names_free(&map->sources);
    names_free(&map->classes);
    free(map->links);
    *map = (ClassMap){0};
}
