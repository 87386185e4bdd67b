// One class's recent frames on their way through a smoother.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Frames are counted from the clip's start. Frame f lies at index f - base.
typedef struct {
    float *raw, *smooth;
    int64_t base;
    int64_t seen; // raw frames so far
    int64_t done; // smooth frames so far
    bool ended;
} Track;
