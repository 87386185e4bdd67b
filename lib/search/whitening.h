// The space in which moments are compared. Frames are averaged into time steps, which are centred
// and whitened by the statistics of the searched recordings, so that what those share counts
// little.
#pragma once

#include "search/embeddings.h"

typedef struct {
    int width, stride; // floats in a frame, and in a step with its padding
    int step_frames;
    float *centre, *scale; // [stride]
    float *matrix;         // [stride][stride]; NULL for wide embeddings, which are only scaled
} Whitening;

// Estimates it from steps spread evenly over `embeddings`. Free it even after a failure.
bool whitening_estimate(Whitening *whitening, const Embeddings *embeddings, Error *err);
void whitening_free(Whitening *whitening);

// One thread's buffers. Zero-initialise it, with `whitening` and `frames.embeddings` set.
typedef struct {
    const Whitening *whitening;
    FrameReader frames;
    float *block;
    float *steps; // [steps read][stride]
    size_t step_capacity;
} StepReader;

// Reads `count` frames of one clip as whitened steps, of which the last may hold fewer frames.
bool step_reader_read(StepReader *reader, int64_t first, int count, Error *err);
void step_reader_close(StepReader *reader);

// Says that the clip with this frame holds values that cannot be compared. Returns false.
bool fail_not_finite(const Embeddings *embeddings, int64_t frame, Error *err);
