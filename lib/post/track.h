// One class's recent frames on their way through a smoother.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Frames are counted from the clip's start. Frame f lies at raw[f - base], and its smooth values
// from smooth[(f - base) * parts] on.
typedef struct {
    float *raw, *smooth;
    int parts; // smooth values per frame
    int64_t base;
    int64_t seen; // raw frames so far
    int64_t done; // smooth values so far
    bool ended;
    double end; // once ended, the clip's length in frames, of which the last may be a fraction
} Track;
