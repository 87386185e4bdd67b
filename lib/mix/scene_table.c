#include "mix/scene_table.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/memory.h"
#include "labels/fields.h"

enum { MAX_TABLE_BYTES = 1 << 30 };

// Whether the row's first field is the name of one of this run's scenes.
static bool is_our_row(const Series *series, const char *row, size_t length, bool *ours,
                       Error *err) {
    const char *tab = memchr(row, '\t', length), *end = tab ? tab : row + length;
    const char *digits_end = end;
    while (digits_end > row && *--digits_end != '.')
        continue;
    *ours = false;
    // The prefix may end in digits too, so each length of the number is tried.
    for (const char *first = digits_end; first > row && !*ours;) {
        if (!isdigit((unsigned char)*--first))
            break;
        long long index = strtoll(first, NULL, 10);
        if (digits_end - first < 6 || index < series->start ||
            index - series->start >= series->count)
            continue;
        char *name = series_name(series, index, err), *field = name ? tsv_field(name, err) : NULL;
        free(name);
        if (!field)
            return false;
        *ours = strlen(field) == (size_t)(end - row) && memcmp(field, row, strlen(field)) == 0;
        free(field);
    }
    return true;
}

static bool starts_with_heading(const char *text, const char *heading) {
    size_t length = strlen(heading);
    return strncmp(text, heading, length) == 0 && strchr("\r\n", text[length]);
}

// Checks the rows after the heading, and writes those that stay to `out` unless that is NULL.
static bool keep_rows(const SceneTable *table, const char *text, size_t size, FILE *out,
                      Error *err) {
    const char *end = text + size;
    for (const char *row = memchr(text, '\n', size), *next; row && ++row < end; row = next) {
        next = memchr(row, '\n', (size_t)(end - row));
        size_t length = (size_t)((next ? next : end) - row);
        bool ours;
        if (!is_our_row(table->series, row, length, &ours, err))
            return false;
        if (ours && !force_replacement)
            return FAIL(err, "%s: has rows for %.*s already; --force replaces them", table->path,
                        (int)strcspn(row, "\t\r\n"), row);
        if (!ours && out) {
            fwrite(row, 1, length, out);
            fputc('\n', out);
        }
    }
    return true;
}

static bool keep_earlier(const SceneTable *table, FILE *out, Error *err) {
    if (!is_regular_file(table->path))
        return true;
    size_t size;
    char *text = file_read(table->path, MAX_TABLE_BYTES, &size, err);
    if (!text)
        return false;
    bool ok = force_replacement;
    if (starts_with_heading(text, table->heading))
        ok = keep_rows(table, text, size, out, err);
    else if (!ok)
        error_set(err, "%s: exists with other headings; --force replaces it", table->path);
    free(text);
    return ok;
}

bool scene_table_open(SceneTable *table, const char *path, const char *heading,
                      const Series *series, Error *err) {
    *table = (SceneTable){.series = series, .heading = heading, .path = copy_text(path, err)};
    if (!table->path)
        return false;
    table->merges = (series->folder || series->start > 0) && !output_is_direct(path);
    bool may_continue = series->start > 0 || force_replacement || !is_regular_file(path);
    if (!output_reserve(path, table->merges && may_continue ? FILE_STATE : FILE_EDITABLE, err))
        return false;
    if (table->merges) {
        table->stream = open_memstream(&table->rows, &table->size);
        return table->stream ? keep_earlier(table, NULL, err) : FAIL_ERRNO(err, path);
    }
    if (!output_open(&table->file, path, err))
        return false;
    table->stream = table->file.stream;
    fprintf(table->stream, "%s\n", heading);
    return true;
}

// Runs that share a folder take turns. The lock lasts until the descriptor is closed; it is -1
// where there is none to be had.
static int lock_folder_of(const char *path, Error *err) {
    char *folder = format_text(err, "%.*s.", (int)(path_base(path) - path), path);
    int fd = folder ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    free(folder);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

static bool merge(SceneTable *table, Error *err) {
    if (!flush_checked(table->stream, table->path, err) ||
        !output_open(&table->file, table->path, err))
        return false;
    fprintf(table->file.stream, "%s\n", table->heading);
    if (!keep_earlier(table, table->file.stream, err))
        return false;
    fwrite(table->rows, 1, table->size, table->file.stream);
    return output_commit(&table->file, err);
}

bool scene_table_commit(SceneTable *table, Error *err) {
    if (!table->merges)
        return output_commit(&table->file, err);
    int lock = lock_folder_of(table->path, err);
    bool ok = merge(table, err);
    if (lock >= 0)
        close(lock);
    return ok;
}

void scene_table_free(SceneTable *table) {
    if (table->merges && table->stream)
        fclose(table->stream);
    output_discard(&table->file);
    free(table->rows);
    free(table->path);
    *table = (SceneTable){0};
}
