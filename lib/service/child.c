#include "service/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "base/interrupt.h"
#include "base/memory.h"

// A child's stdin, stdout, stderr, secret, and the writing end of an endless stdin.
enum { SECRET_FD = 3, HELD_FD, CHILD_FDS };

void words_add(Words *self, const char *format, ...) {
    Error unused;
    char *word = NULL;
    va_list arguments;
    va_start(arguments, format);
    self->failed |= !RESERVE(self->items, self->capacity, self->count + 2, &unused) ||
                    vasprintf(&word, format, arguments) < 0;
    va_end(arguments);
    if (!word)
        return;
    self->items[self->count++] = word;
    self->items[self->count] = NULL;
}

void words_add_all(Words *self, const char *const *texts) {
    for (; *texts; texts++)
        words_add(self, "%s", *texts);
}

void words_free(Words *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    free(self->items);
    *self = (Words){0};
}

void program_free(Program *program) {
    words_free(&program->arguments);
    words_free(&program->variables);
}

bool pipe_open(int ends[2], Error *err) {
    return pipe2(ends, O_CLOEXEC) == 0 || FAIL_ERRNO(err, "cannot make a pipe");
}

void close_fd(int *fd) {
    if (*fd != NO_FD)
        close(*fd);
    *fd = NO_FD;
}

// Runs in the child. It returns only on failure, with errno set.
static void become(const Program *program, int fds[CHILD_FDS]) {
    setpgid(0, 0);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); // it may write to our terminal from outside the foreground group
    for (size_t i = 0; program->outlasts_stop && i < COUNT_OF(STOP_SIGNALS); i++)
        signal(STOP_SIGNALS[i], SIG_IGN);
    // All move out of the way first, since one may have the number that another is to get.
    for (int fd = 0; fd < CHILD_FDS; fd++) {
        int from = fds[fd] != NO_FD ? fds[fd] : open("/dev/null", O_RDWR | O_CLOEXEC);
        if (from < 0 || (fds[fd] = fcntl(from, F_DUPFD_CLOEXEC, CHILD_FDS)) < 0)
            return;
    }
    for (int fd = 0; fd < CHILD_FDS; fd++)
        dup2(fds[fd], fd);
    for (size_t i = 0; i < program->variables.count; i++)
        putenv(program->variables.items[i]);
    execvp(program->arguments.items[0], program->arguments.items);
}

// Returns the child, or 0 with errno set.
static pid_t fork_and_execute(const Program *program, int fds[CHILD_FDS], int failure_pipe[2]) {
    pid_t child = fork();
    if (child == 0) {
        int failure_fd = fcntl(failure_pipe[1], F_DUPFD_CLOEXEC, CHILD_FDS);
        become(program, fds);
        _exit(write(failure_fd, &errno, sizeof errno) < 0 ? 126 : 127);
    }
    if (child < 0)
        return 0;
    close_fd(&failure_pipe[1]);
    int failure = 0;
    if (read(failure_pipe[0], &failure, sizeof failure) > 0)
        child_wait(&child);
    errno = failure;
    return child;
}

pid_t child_start(const Program *program, int input, int output, int errors, Error *err) {
    enum { FAILURE, SECRET, ENDLESS, PIPES };
    int pipes[PIPES][2] = {{NO_FD, NO_FD}, {NO_FD, NO_FD}, {NO_FD, NO_FD}};
    pid_t child = 0;
    if (program->arguments.failed || program->variables.failed) {
        error_set(err, "out of memory");
        goto done;
    }
    for (int i = 0; i < PIPES; i++)
        if (!pipe_open(pipes[i], err))
            goto done;
    // The limit on a setting's length keeps a secret within what a pipe holds.
    if (program->secret && dprintf(pipes[SECRET][1], "%s", program->secret) < 0) {
        error_from_errno(err, "cannot write to a pipe");
        goto done;
    }
    close_fd(&pipes[SECRET][1]);
    int fds[CHILD_FDS] = {input, output, errors, pipes[SECRET][0], NO_FD};
    if (program->outlasts_stop) {
        fds[STDIN_FILENO] = pipes[ENDLESS][0];
        fds[HELD_FD] = pipes[ENDLESS][1];
    }
    if (!(child = fork_and_execute(program, fds, pipes[FAILURE])))
        error_set(err, "cannot start %s: %s", program->arguments.items[0], strerror(errno));
done:
    for (int i = 0; i < PIPES; i++) {
        close_fd(&pipes[i][0]);
        close_fd(&pipes[i][1]);
    }
    return child;
}

static bool reap(pid_t *child, int options, bool *succeeded) {
    int status = 0;
    if (*child && waitpid(*child, &status, options) == 0)
        return false;
    *child = 0;
    *succeeded = status == 0;
    return true;
}

bool child_has_exited(pid_t *child, bool *succeeded) {
    return reap(child, WNOHANG, succeeded);
}

bool child_wait(pid_t *child) {
    bool succeeded = false;
    reap(child, 0, &succeeded);
    return succeeded;
}

void child_kill(pid_t child) {
    if (child && kill(-child, SIGKILL) != 0) // it may have left its group
        kill(child, SIGKILL);
}

void line_reader_read(LineReader *self, void (*take)(void *context, char *line), void *context) {
    const ssize_t got = read(self->fd, self->text + self->length, sizeof self->text - self->length);
    if (got <= 0) {
        close_fd(&self->fd);
        return;
    }
    char *line = self->text, *const end = self->text + self->length + got;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
        *newline = '\0';
        if (!self->skips)
            take(context, line);
        self->skips = false;
    }
    self->length = (size_t)(end - line);
    memmove(self->text, line, self->length);
    if (self->length == sizeof self->text) {
        self->length = 0;
        self->skips = true;
    }
}
