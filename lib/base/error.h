// Errors are one line of text. A function that fails fills one in and returns false or NULL.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { EXIT_USAGE = 2 };

typedef struct {
    char text[1024];
} Error;

void error_set(Error *err, const char *format, ...) PRINTF_LIKE(2);
// Puts "CONTEXT: " before the message, to name the file, line or clip.
void error_prefix(Error *err, const char *format, ...) PRINTF_LIKE(2);
// "WHAT: " and the text of errno.
void error_from_errno(Error *err, const char *what);

// For `return FAIL(err, ...)`.
#define FAIL(err, ...) (error_set(err, __VA_ARGS__), false)
#define FAIL_IN(err, ...) (error_prefix(err, __VA_ARGS__), false)
#define FAIL_ERRNO(err, what) (error_from_errno(err, what), false)

void report_as(const char *program);
// Writes "PROGRAM: MESSAGE" to stderr as one line, with control characters escaped.
void report(const char *format, ...) PRINTF_LIKE(1);
// Reports the error and returns exit status 1.
int report_failure(const Error *err);
// Reports a wrong command line and returns exit status 2.
int report_usage(const char *format, ...) PRINTF_LIKE(1);
