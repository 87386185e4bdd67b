#include "audio/bytes.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"
#include "stream/pipe.h"

enum { READ_SIZE = 1 << 16, MAX_WINDOW = 24 << 20 };

static const double GRACE_SECONDS = 0.1; // for a recorder's last bytes after Ctrl-C
// A pipe is paced once we have waited this much longer than audio at this speed would make us.
static const double PACED_IDLE_SECONDS = 0.5, PACED_SPEED = 4;

bool bytes_open(Bytes *self, const char *path, Error *err) {
    struct stat status;
    *self = (Bytes){.size = -1};
    if ((self->fd = input_open(path, err)) < 0)
        return false;
    if (fstat(self->fd, &status) == 0 && S_ISREG(status.st_mode)) {
        self->path = strcmp(path, "-") ? path : NULL;
        self->origin = lseek(self->fd, 0, SEEK_CUR);
        self->size = MAX(status.st_size - self->origin, 0);
    } else if (isatty(self->fd)) {
        close(self->fd);
        return FAIL(err, "is a terminal; name audio files or pipe audio in");
    } else {
        pipe_enlarge(self->fd);
    }
    return true;
}

void bytes_adopt_pipe(Bytes *self, int fd) {
    *self = (Bytes){.fd = fd, .size = -1};
}

void bytes_close(Bytes *self) {
    if (self->fd >= 0)
        close(self->fd);
    free(self->window);
    *self = (Bytes){.fd = -1};
}

static PipeState poll_pipe(Bytes *self) {
    if (!self->byte_rate || self->paced)
        return pipe_poll(self->fd, GRACE_SECONDS);
    const double since = clock_seconds();
    const PipeState state = pipe_poll(self->fd, GRACE_SECONDS);
    self->idle_seconds += clock_seconds() - since;
    self->paced = self->idle_seconds >= PACED_IDLE_SECONDS;
    return state;
}

static ssize_t read_pipe(Bytes *self, void *to, size_t count) {
    PipeState state = PIPE_EMPTY;
    for (bool is_empty = self->drained; state == PIPE_EMPTY; is_empty = true) {
        if (is_empty && self->on_wait)
            self->on_wait(self->wait_context);
        state = poll_pipe(self);
    }
    const ssize_t got = state == PIPE_READY ? read(self->fd, to, count) : 0;
    self->drained = got < (ssize_t)count;
    if (self->byte_rate && got > 0)
        self->idle_seconds =
            MAX(self->idle_seconds - (double)got / self->byte_rate / PACED_SPEED, 0);
    return got;
}

// Drops what is released, then reads once. False at the end or on failure.
static bool read_more(Bytes *self) {
    size_t unwanted = (size_t)MIN(MAX(self->released - self->start, 0), (int64_t)self->count);
    if (unwanted)
        memmove(self->window, self->window + unwanted, self->count - unwanted);
    self->count -= unwanted;
    self->start += (int64_t)unwanted;

    int64_t end = self->start + (int64_t)self->count;
    Error unused;
    if (self->failure || self->ended || (self->size >= 0 && end >= self->size))
        return false;
    if (self->count > MAX_WINDOW ||
        !RESERVE(self->window, self->capacity, self->count + READ_SIZE, &unused)) {
        self->failure = ENOBUFS;
        return false;
    }
    uint8_t *to = self->window + self->count;
    ssize_t got = self->size < 0 ? read_pipe(self, to, READ_SIZE)
                                 : pread(self->fd, to, READ_SIZE, self->origin + end);
    if (got < 0)
        self->failure = errno;
    else
        self->count += (size_t)got;
    self->ended = got == 0 && self->size < 0;
    return got > 0;
}

const uint8_t *bytes_view(Bytes *self, int64_t position, size_t wanted, size_t *got) {
    if (self->size >= 0) {
        self->released = position;
        if (position < self->start || position > self->start + (int64_t)self->count) {
            self->start = position;
            self->count = 0;
        }
    }
    while (self->start + (int64_t)self->count - position < (int64_t)wanted && read_more(self))
        continue;
    int64_t held = self->start + (int64_t)self->count - position;
    *got = position < self->start || held <= 0 ? 0 : MIN((size_t)held, wanted);
    return *got ? self->window + (position - self->start) : NULL;
}

const uint8_t *bytes_at(Bytes *self, int64_t position, size_t count) {
    size_t got;
    const uint8_t *view = bytes_view(self, position, count, &got);
    return got == count ? view : NULL;
}

bool bytes_match(Bytes *self, int64_t position, const char *text) {
    const uint8_t *view = bytes_at(self, position, strlen(text));
    return view && memcmp(view, text, strlen(text)) == 0;
}

bool bytes_text_after(Bytes *self, int64_t position, size_t count, const char *key, char *text,
                      size_t text_size) {
    size_t got;
    const uint8_t *view = bytes_view(self, position, count, &got);
    const uint8_t *found = view ? memmem(view, got, key, strlen(key)) : NULL;
    if (!found)
        return false;
    found += strlen(key);
    size_t length = MIN((size_t)(view + got - found), text_size - 1);
    memcpy(text, found, length);
    text[length] = '\0';
    return true;
}

void bytes_release(Bytes *self, int64_t before) {
    self->released = before;
}

int64_t bytes_held(const Bytes *self, int64_t position) {
    return self->start + (int64_t)self->count - position;
}

bool bytes_come_fast(Bytes *self, int64_t position) {
    if (self->size >= 0 || !self->byte_rate)
        return true;
    while (!self->paced && !self->ended && bytes_held(self, position) <= 0 &&
           poll_pipe(self) == PIPE_EMPTY)
        continue;
    return !self->paced;
}

bool bytes_spool(Bytes *self, Error *err) {
    if (self->size >= 0)
        return true;
    int fd = spool_open(err);
    if (fd < 0)
        return false;
    int64_t position = self->released;
    size_t got;
    lseek(fd, position, SEEK_SET); // positions stay as they were
    for (const uint8_t *view; (view = bytes_view(self, position, READ_SIZE, &got));) {
        if (!spool_write(fd, view, got, err)) {
            close(fd);
            return false;
        }
        position += (int64_t)got;
        bytes_release(self, position);
    }
    close(self->fd);
    self->fd = fd;
    self->size = position;
    self->ended = false;
    return true;
}
