// The lines of a text file or pipe, as they arrive. LF, CRLF and CR all end a line.
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { MAX_LINE_BYTES = 64 << 20 };

typedef struct {
    int fd;
    char *data;
    size_t capacity, start, end; // the bytes from start to end are not yet handed out
    bool ended, after_cr;
    int number; // of the line last handed out, from 1
} Lines;

// "-" is stdin. Text is UTF-8, or UTF-16 with a byte-order mark. Close even after a failure.
bool lines_open(Lines *lines, const char *path, Error *err);
// The start of the text, after any byte-order mark and blanks: 256 bytes or more, if there are that
// many. For use before the first line is read; NULL on failure.
const char *lines_peek(Lines *lines, Error *err);
// *line is NULL at the end. The caller may change it; it is valid until the next call.
bool lines_next(Lines *lines, char **line, size_t *length, Error *err);
void lines_close(Lines *lines);
