#include "labels/fields.h"

#include <csv.h>
#include <string.h>

#include "base/memory.h"

static int is_blank(unsigned char c) {
    return c == ' ' || c == '\t';
}

// Nearly all rows have no quotes, and need no copy.
static bool split_in_place(Fields *fields, char *row, size_t length, char separator, Error *err) {
    for (char *end = row + length, *stop = NULL; stop != end; row = stop + 1) {
        if (!RESERVE(fields->items, fields->capacity, fields->count + 1, err))
            return false;
        stop = memchr(row, separator, (size_t)(end - row));
        char *last = stop = stop ? stop : end;
        while (row < last && is_blank(*row))
            row++;
        while (row < last && is_blank(last[-1]))
            last--;
        *last = '\0';
        fields->items[fields->count++] = row;
    }
    return true;
}

typedef struct {
    Fields *fields;
    char *next;
} Unquoting;

static void add_unquoted(void *text, size_t size, void *context) {
    Unquoting *to = context;
    to->fields->items[to->fields->count++] = to->next;
    if (size)
        memcpy(to->next, text, size);
    to->next[size] = '\0';
    to->next += size + 1;
}

static bool split_quoted(Fields *fields, const char *row, size_t length, char separator,
                         Error *err) {
    if (!RESERVE(fields->items, fields->capacity, length + 1, err) ||
        !RESERVE(fields->unquoted, fields->unquoted_capacity, length + 1, err))
        return false;
    Unquoting to = {fields, fields->unquoted};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    bool ok = csv_parse(&parser, row, length, add_unquoted, NULL, &to) == length;
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    fields->open = csv_fini(&parser, add_unquoted, NULL, &to) != 0;
    csv_free(&parser);
    return ok || FAIL(err, "out of memory");
}

bool fields_split(Fields *fields, char *row, size_t length, char separator, Error *err) {
    fields->count = 0;
    fields->open = false;
    return memchr(row, '"', length) ? split_quoted(fields, row, length, separator, err)
                                    : split_in_place(fields, row, length, separator, err);
}

int fields_filled(const Fields *fields) {
    int filled = 0;
    for (int i = 0; i < fields->count; i++)
        filled += fields->items[i][0] != '\0';
    return filled;
}

void fields_free(Fields *fields) {
    free(fields->items);
    free(fields->unquoted);
    *fields = (Fields){0};
}

static bool needs_quotes(const char *text) {
    size_t length = strcspn(text, "\t\r\n\"");
    return text[length] || text[0] == '#' || text[0] == ' ' || (length && text[length - 1] == ' ');
}

void tsv_put(FILE *out, const char *text) {
    if (needs_quotes(text))
        csv_fwrite(out, text, strlen(text));
    else
        fputs(text, out);
}

char *tsv_field(const char *text, Error *err) {
    if (!needs_quotes(text))
        return copy_text(text, err);
    size_t room = 2 * strlen(text) + 2;
    char *field = allocate(room + 1, 1, err);
    if (field)
        csv_write(field, room, text, strlen(text));
    return field;
}
