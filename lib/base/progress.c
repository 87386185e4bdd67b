#include "base/progress.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double next_draw;
static bool shown;

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_show(const char *format, ...) {
    double now = clock_seconds();
    pthread_mutex_lock(&lock);
    if (next_draw == 0)
        next_draw = now + 1;
    if (now >= next_draw) {
        next_draw = now + 0.2;
        if (isatty(STDERR_FILENO)) {
            char line[80];
            va_list arguments;
            va_start(arguments, format);
            vsnprintf(line, sizeof line, format, arguments);
            va_end(arguments);
            // The cursor returns to the margin, so a later stage's output overwrites the line.
            fprintf(stderr, "\r%s\033[K\r", line);
            shown = true;
        }
    }
    pthread_mutex_unlock(&lock);
}

void progress_clear(void) {
    pthread_mutex_lock(&lock);
    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
    pthread_mutex_unlock(&lock);
}
