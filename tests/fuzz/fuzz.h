// What the libFuzzer targets share. Each runs in a scratch folder of its own.
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#define require(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "not so: %s\n", #condition), abort()))

// For the readers that take a path.
static inline char *as_file(const void *data, size_t size) {
    static char path[] = "input";
    static int fd = -1;
    if (fd < 0)
        fd = open(path, O_WRONLY | O_CREAT, 0666);
    require(pwrite(fd, data, size, 0) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    return path;
}

static inline char *changeable_copy(const uint8_t *data, size_t size) {
    char *copy = malloc(size ? size : 1);
    require(copy);
    return memcpy(copy, data, size);
}

// Mutates only the first `head` bytes, for formats in which weights dwarf the structure.
static inline size_t mutate_head(uint8_t *data, size_t size, size_t max_size, size_t head) {
    size_t rest = size - head, room = max_size - rest;
    memmove(data + room, data + head, rest);
    size_t new_head = LLVMFuzzerMutate(data, head, room);
    memmove(data + new_head, data + room, rest);
    return new_head + rest;
}
