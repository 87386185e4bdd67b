// Other programs, started without a shell, and the lines that they write.
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

// A NULL-ended list of copies, for arguments or variables. Zero-initialise it. Running out of
// memory is remembered, and child_start fails then.
typedef struct {
    char **items;
    size_t count, capacity;
    bool failed;
} Words;

void words_add(Words *words, const char *format, ...) PRINTF_LIKE(2);
#define WORDS_ADD_ALL(words, ...) words_add_all(words, (const char *[]){__VA_ARGS__, NULL})
void words_add_all(Words *words, const char *const *texts);
void words_free(Words *words);

enum { NO_FD = -1 };

typedef struct {
    Words arguments;
    Words variables;    // NAME=VALUE, beside those of this process
    const char *secret; // to be read from descriptor 3, where no process list shows it; or NULL
    bool outlasts_stop; // it ignores SIGTERM and the like, and its stdin never ends
} Program;

void program_free(Program *program);

// Starts it in a process group of its own, to be killed if this process dies. NO_FD stands for
// /dev/null. Returns 0 on failure.
pid_t child_start(const Program *program, int input, int output, int errors, Error *err);
// Whether it has exited. If so, *child becomes 0 and *succeeded is set.
bool child_has_exited(pid_t *child, bool *succeeded);
// Waits for it, unless it is 0, which it becomes. True if it succeeded.
bool child_wait(pid_t *child);
// Kills its process group, unless it is 0, and leaves it to be waited for.
void child_kill(pid_t child);

// Neither end is inherited by children.
bool pipe_open(int ends[2], Error *err);
// Closes *fd unless it is NO_FD, which it becomes.
void close_fd(int *fd);

typedef struct {
    int fd; // NO_FD once it has ended
    size_t length;
    bool skips; // the rest of a line that was too long
    char text[8192];
} LineReader;

// Reads once and gives each whole line to `take`. Lines too long for the buffer are dropped.
void line_reader_read(LineReader *reader, void (*take)(void *context, char *line), void *context);
