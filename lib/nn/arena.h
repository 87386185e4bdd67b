// Places buffers in one block so that those never alive together share memory.
#pragma once

#include <stddef.h>

typedef struct {
    size_t size;
    int birth, death; // alive at both
    size_t offset;    // set by arena_place
} Buffer;

// Sets each buffer's offset and returns the block's size. It reorders the pointers.
size_t arena_place(Buffer **buffers, int count);
