// Saved embedding streams, read by position. Opening them notes where the frames lie without
// reading those; frames from a pipe go to a temporary file.
#pragma once

#include "stream/record.h"

typedef struct {
    int64_t first, frames; // the first is counted over all clips
    double duration;
    double start_time; // NAN if it has none
} EmbeddedClip;

// Records of equal size at equal distances in one file.
typedef struct {
    int64_t first, offset, distance; // frame, over all clips; bytes; bytes
    int record_frames;
    int file; // an index of `paths`, or -1 for the temporary file
} FrameRun;

typedef struct {
    Header header;
    Names names;
    EmbeddedClip *clips; // per name
    int64_t frames;
    int64_t failed; // inputs of earlier stages

    char *const *paths;
    FrameRun *runs;
    size_t run_count, run_capacity, clip_capacity;
    int spool;
    int64_t spool_size;
} Embeddings;

// No paths means stdin. They must outlive `embeddings`, which is closed even after a failure.
bool embeddings_open(Embeddings *embeddings, char *const *paths, int path_count, Error *err);
void embeddings_close(Embeddings *embeddings);
// The clip that holds a frame, counted over all clips.
int embeddings_clip_at(const Embeddings *embeddings, int64_t frame);

// One thread's open file. Zero-initialise it, with `embeddings` set.
typedef struct {
    const Embeddings *embeddings;
    bool is_open;
    int file, fd;
} FrameReader;

// Reads out [count][width]. The values are not checked.
bool frame_reader_read(FrameReader *reader, int64_t first, int count, float *out, Error *err);
void frame_reader_close(FrameReader *reader);
