// The names of a network's classes, from a file.
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "import/import.h"
#include "labels/lines.h"
#include "labels/table.h"

static bool add_class(Names *classes, const char *name, Error *err) {
    int count = classes->count;
    if (count == MAX_MODEL_CLASSES)
        return FAIL(err, "more than %d classes", MAX_MODEL_CLASSES);
    if (!*name || strchr(name, '\t'))
        return FAIL(err, "a class name may not be empty or hold a tab");
    if (names_add(classes, name, err) < 0)
        return false;
    return classes->count > count || FAIL(err, "class %s is named twice", name);
}

// The rows may have been sorted by name since, so the index column gives the order.
static bool read_class_map(const char *path, Names *classes, Error *err) {
    enum { INDEX, ID, NAME };
    static const Column columns[] = {{"index", true}, {"mid", true}, {"display_name", false}};
    static const TableFormat format = {columns, COUNT_OF(columns), .header_optional = true};
    if (!is_regular_file(path))
        return FAIL(err, "%s: a class map must be a file; a pipe may give a name per line", path);
    Table *table = table_open(path, &format, err);
    Names rows = {0};
    int row_at[MAX_MODEL_CLASSES + 1] = {0}; // from 1, by index
    bool ok = table, found;
    while (ok && (ok = table_next(table, &found, err)) && found) {
        double index = rows.count;
        if (table_field(table, INDEX) >= 0)
            ok = table_number(table, table_field(table, INDEX), 0, MAX_MODEL_CLASSES, &index, err);
        if (ok && !add_class(&rows, table_text(table, table_field(table, NAME)), err))
            ok = table_blame(table, err);
        if (ok)
            row_at[(int)index] = rows.count;
    }
    for (int index = !row_at[0]; ok && classes->count < rows.count; index++)
        ok = row_at[index] ? add_class(classes, rows.items[row_at[index] - 1], err)
                           : FAIL(err, "%s: no row has the index %d", path, index);
    names_free(&rows);
    if (table)
        table_close(table);
    return ok;
}

static bool is_separator(char c) {
    return c && strchr(",;\t|", c);
}

// A header with "display name" among others, or a row such as "0,/m/09x0r,Speech".
static bool starts_class_map(const char *line) {
    const char *heading = strcasestr(line, "display"), *next = line + strspn(line, "\"0123456789");
    if (heading && strcasestr(heading, "name") && strpbrk(line, ",;\t|"))
        return true;
    return next > line && is_separator(*next) && next[1 + strspn(next + 1, "\" ")] == '/';
}

static bool is_heading(const char *name) {
    static const char *const headings[] = {"class", "classes",     "label",        "labels",
                                           "name",  "event_label", "display_name", "display name"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (strcasecmp(name, headings[i]) == 0)
            return true;
    return false;
}

// Without the blanks, empty cells and quotes that editors and spreadsheets add.
static char *bare_name(char *line) {
    char *end = line + strlen(line);
    while (end > line && (isspace((unsigned char)end[-1]) || is_separator(end[-1])))
        *--end = '\0';
    line += strspn(line, " \t");
    if (end - line < 2 || *line != '"' || end[-1] != '"')
        return line;
    char *to = line;
    for (const char *from = line + 1; from < end - 1; from += 1 + (*from == '"' && from[1] == '"'))
        *to++ = *from;
    *to = '\0';
    return line;
}

bool class_file_read(const char *path, Names *classes, Error *err) {
    Lines lines;
    char *line;
    size_t length;
    bool ok = lines_open(&lines, path, err), is_map = false;
    while (ok && (ok = lines_next(&lines, &line, &length, err)) && line) {
        is_map = starts_class_map(line);
        if (is_map)
            break;
        const char *name = bare_name(line);
        if (!*name || *name == '#' || (!classes->count && is_heading(name)))
            continue;
        if (!add_class(classes, name, err)) {
            error_prefix(err, "%s:%d", path, lines.number);
            lines_close(&lines);
            return false;
        }
    }
    lines_close(&lines);
    if (!ok)
        return FAIL_IN(err, "%s", path);
    if (is_map) {
        names_free(classes); // a title above the header
        *classes = (Names){0};
        if (!read_class_map(path, classes, err))
            return false;
    }
    return classes->count || FAIL(err, "%s: it names no classes", path);
}
