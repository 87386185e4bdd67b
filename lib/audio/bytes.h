// A file or a pipe, read by position. A pipe's bytes stay available until they are released.
// After interrupt_defer, Ctrl-C ends a pipe as if its writer had closed it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *path; // borrowed; NULL unless it names a regular file
    int fd;
    int64_t size;   // -1 for a pipe
    int64_t origin; // where a file's descriptor stood when it came
    uint8_t *window;
    size_t count, capacity;
    int64_t start, released; // positions of window[0], and of the first byte still wanted
    bool ended;              // a pipe has no more
    int failure;             // the errno of a failed read, after which there are no more bytes

    // For a pipe that may deliver audio as it is recorded.
    double byte_rate;               // of its audio, per second; 0 if the pace is of no interest
    double idle_seconds;            // spent in waiting, less an allowance for the audio that came
    bool paced;                     // it has been found to keep to about real time
    bool drained;                   // by the last read
    void (*on_wait)(void *context); // called before a wait, and several times a second during it
    void *wait_context;
} Bytes;

// "-" is stdin.
bool bytes_open(Bytes *bytes, const char *path, Error *err);
// Takes the reading end of a pipe over.
void bytes_adopt_pipe(Bytes *bytes, int fd);
void bytes_close(Bytes *bytes);

// Waits for `wanted` bytes from `position` on; *got is less only at the end or on failure.
// The result is valid until the next call.
const uint8_t *bytes_view(Bytes *bytes, int64_t position, size_t wanted, size_t *got);
// The same, but NULL unless all of them exist.
const uint8_t *bytes_at(Bytes *bytes, int64_t position, size_t count);
bool bytes_match(Bytes *bytes, int64_t position, const char *text);
// Finds `key` within `count` bytes, and copies what follows it there to `text` as a C string.
bool bytes_text_after(Bytes *bytes, int64_t position, size_t count, const char *key, char *text,
                      size_t text_size);
void bytes_release(Bytes *bytes, int64_t before);

// How much has been read ahead of `position`.
int64_t bytes_held(const Bytes *bytes, int64_t position);
// Waits for the byte at `position`, or the end. False as soon as the pipe proves to be paced, when
// looking ahead would hold sound back.
bool bytes_come_fast(Bytes *bytes, int64_t position);
// Copies a pipe's unreleased bytes into a temporary file, which takes its place.
bool bytes_spool(Bytes *bytes, Error *err);

// An unsigned integer of `size` bytes.
static inline uint64_t read_number(const uint8_t *at, int size, bool big_endian) {
    uint64_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | at[big_endian ? i : size - 1 - i];
    return number;
}
