#include "labels/lines.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { READ_BYTES = 60 << 10 };

// Adds what one read() gives, with a NUL after it.
static bool fill(Lines *lines, Error *err) {
    size_t kept = lines->end - lines->start;
    if (kept > MAX_LINE_BYTES)
        return FAIL(err, "more than %d MB in one line, or of UTF-16", MAX_LINE_BYTES >> 20);
    if (!RESERVE(lines->data, lines->capacity, kept + READ_BYTES + 1, err))
        return false;
    if (lines->start)
        memmove(lines->data, lines->data + lines->start, kept);
    ssize_t got;
    do
        got = read(lines->fd, lines->data + kept, READ_BYTES);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return FAIL(err, "%s", strerror(errno));
    lines->start = 0;
    lines->end = kept + (size_t)got;
    lines->data[lines->end] = '\0';
    lines->ended = got == 0;
    return true;
}

static bool decode_utf16(Lines *lines, Error *err) {
    while (!lines->ended)
        if (!fill(lines, err))
            return false;
    size_t left = lines->end, room = 2 * left;
    char *text = allocate(room + 1, 1, err), *from = lines->data, *to = text;
    if (!text)
        return false;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder != -1) {
        iconv(decoder, &from, &left, &to, &room);
        iconv_close(decoder);
    }
    free(lines->data);
    lines->data = text;
    lines->end = (size_t)(to - text);
    return left == 0 || FAIL(err, "not valid UTF-16");
}

bool lines_open(Lines *lines, const char *path, Error *err) {
    *lines = (Lines){.fd = input_open(path, err)};
    if (lines->fd < 0)
        return false;
    do {
        if (!fill(lines, err))
            return false;
    } while (lines->end < 2 && !lines->ended);
    bool wide = !strncmp(lines->data, "\xff\xfe", 2) || !strncmp(lines->data, "\xfe\xff", 2);
    return !wide || decode_utf16(lines, err);
}

const char *lines_peek(Lines *lines, Error *err) {
    while (lines->end < 256 && !lines->ended)
        if (!fill(lines, err))
            return NULL;
    const char *text = lines->data + (strncmp(lines->data, "\xef\xbb\xbf", 3) ? 0 : 3);
    return text + strspn(text, " \t\r\n");
}

bool lines_next(Lines *lines, char **line, size_t *length, Error *err) {
    for (size_t size = 0;;) {
        if (lines->after_cr && lines->start < lines->end) {
            lines->start += lines->data[lines->start] == '\n';
            lines->after_cr = false;
        }
        char *text = lines->data + lines->start;
        size += strcspn(text + size, "\r\n");
        bool closed = lines->start + size < lines->end;
        if (closed && !text[size])
            return FAIL(err, "not text: line %d holds a NUL byte", lines->number + 1);
        if (closed || lines->ended) {
            lines->after_cr = text[size] == '\r';
            lines->start += size + closed;
            lines->number += closed || size;
            text[size] = '\0';
            size_t mark = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3; // also in joined files
            *line = closed || size ? text + mark : NULL;
            *length = size - mark;
            return true;
        }
        if (!fill(lines, err))
            return false;
    }
}

void lines_close(Lines *lines) {
    if (lines->fd >= 0)
        close(lines->fd);
    free(lines->data);
    *lines = (Lines){.fd = -1};
}
