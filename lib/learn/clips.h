// A whole log-mel stream, kept in a temporary file so that any part of it can be read again.
#pragma once

#include "labels/recording.h"
#include "stream/reader.h"

typedef struct {
    size_t start; // in floats from the first clip's
    int64_t frames;
    double duration;
} StoredClip;

typedef struct {
    Names names;
    AudioPaths audio;
    StoredClip *items;
    size_t capacity;
    int width;
    float *values; // mapped from the file
    size_t value_count;
} Clips;

// Reads the stream to its end, and fails if any of its inputs did. Free `clips` even then.
bool clips_read(Clips *clips, StreamReader *reader, Error *err);
void clips_free(Clips *clips);

static inline const float *clip_frames(const Clips *clips, int clip, int64_t first) {
    return clips->values + clips->items[clip].start + first * clips->width;
}
