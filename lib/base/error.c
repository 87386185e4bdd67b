#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/progress.h"

static const char *program_name = "sedpipe";

#define FORMAT_INTO(err, format)                                                                   \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf((err)->text, sizeof(err)->text, format, arguments);                              \
        va_end(arguments);                                                                         \
    } while (0)

void error_set(Error *err, const char *format, ...) {
    Error message; // the arguments may point into *err
    FORMAT_INTO(&message, format);
    *err = message;
}

void error_prefix(Error *err, const char *format, ...) {
    Error context;
    FORMAT_INTO(&context, format);
    error_set(err, "%s: %s", context.text, err->text);
}

void error_from_errno(Error *err, const char *what) {
    error_set(err, "%s: %s", what, strerror(errno));
}

void report_as(const char *program) {
    program_name = program;
}

void report(const char *format, ...) {
    Error message;
    FORMAT_INTO(&message, format);
    char line[4 * sizeof message.text], *end = line;
    for (const unsigned char *c = (const unsigned char *)message.text; *c; c++) {
        if (*c < ' ' || *c == 0x7f)
            end += sprintf(end, "\\x%02x", *c);
        else
            *end++ = (char)*c;
    }
    *end = '\0';
    progress_clear();
    fprintf(stderr, "%s: %s\n", program_name, line);
}

int report_failure(const Error *err) {
    report("%s", err->text);
    return EXIT_FAILURE;
}

int report_usage(const char *format, ...) {
    Error message;
    FORMAT_INTO(&message, format);
    report("%s (see %s --help)", message.text, program_name);
    return EXIT_USAGE;
}
