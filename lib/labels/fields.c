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

// Drops the quotes of a field that is quoted from end to end, with those inside it doubled.
static void unquote_in_place(char *field) {
    if (*field != '"')
        return;
    char *quote = strchr(field + 1, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    if (!quote || quote[1])
        return;
    for (const char *from = field + 1; from < quote; from += 1 + (*from == '"'))
        *field++ = *from;
    *field = '\0';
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

// Many writers of tabs know no quoting, so there a quote in the wrong place sets *stray.
static bool split_quoted(Fields *fields, const char *row, size_t length, char separator,
                         bool *stray, Error *err) {
    if (!RESERVE(fields->items, fields->capacity, length + 1, err) ||
        !RESERVE(fields->unquoted, fields->unquoted_capacity, length + 1, err))
        return false;
    Unquoting to = {fields, fields->unquoted};
    struct csv_parser parser;
    csv_init(&parser, separator == '\t' ? CSV_STRICT : 0);
    csv_set_delim(&parser, (unsigned char)separator);
    bool whole = csv_parse(&parser, row, length, add_unquoted, NULL, &to) == length;
    *stray = csv_error(&parser) == CSV_EPARSE;
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    fields->open = whole && csv_fini(&parser, add_unquoted, NULL, &to) != 0;
    csv_free(&parser);
    return whole || *stray || FAIL(err, "out of memory");
}

static bool looks_like_formula(const char *text) {
    text += strspn(text, "' \t\r\n");
    return *text && strchr("=+-@", *text);
}

bool fields_split(Fields *fields, char *row, size_t length, char separator, Error *err) {
    fields->count = 0;
    fields->open = false;
    bool has_quote = memchr(row, '"', length), in_place = fields->literal || !has_quote;
    bool has_apostrophe = memchr(row, '\'', length);
    if (!in_place && !split_quoted(fields, row, length, separator, &in_place, err))
        return false;
    if (in_place) {
        fields->count = 0;
        if (!split_in_place(fields, row, length, separator, err))
            return false;
    }
    if (!has_quote && !has_apostrophe && separator != ' ')
        return true;
    int kept = 0;
    for (int i = 0; i < fields->count; i++) {
        char *field = fields->items[i];
        if (in_place)
            unquote_in_place(field);
        if (*field || separator != ' ')
            fields->items[kept++] = field + (*field == '\'' && looks_like_formula(field));
    }
    fields->count = kept;
    return true;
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

// "-" is stdin's name. AudioSet's clips start with a YouTube ID, which may start with a minus, and
// other scorers must find those names unchanged.
bool needs_apostrophe(const char *text) {
    enum { ID_LENGTH = 11 };
    if (!looks_like_formula(text) || strcmp(text, "-") == 0)
        return false;
    size_t plain =
        strspn(text, "-_.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return text[plain] || strcspn(text, ".") < ID_LENGTH;
}

void tsv_put(FILE *out, const char *text) {
    bool quoted = needs_quotes(text);
    if (quoted)
        putc('"', out);
    if (needs_apostrophe(text))
        putc('\'', out);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        fwrite(text, 1, (size_t)(quote - text), out);
        fputs("\"\"", out);
    }
    fputs(text, out);
    if (quoted)
        putc('"', out);
}

char *tsv_field(const char *text, Error *err) {
    char *field = NULL;
    size_t size;
    FILE *out = open_memstream(&field, &size);
    if (out) {
        tsv_put(out, text);
        if (fclose(out) == 0 && field)
            return field;
    }
    free(field);
    error_set(err, "out of memory");
    return NULL;
}
