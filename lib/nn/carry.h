// Runs a causal network through a clip in chunks of any length. Each layer carries over what the
// next chunk needs of this one: a convolution its last input rows, a GRU its state. So every row is
// computed once, and comes out the same in every bit however the clip is cut.
//
// Threads may run a clip's chunks at once, if they start them in order: at each layer, a chunk
// waits until the one before has left what it carries.
#pragma once

#include "nn/network.h"

// What one clip carries from chunk to chunk. It can serve one clip after another.
typedef struct Carry Carry;
// One thread's memory for running a chunk.
typedef struct ChunkPass ChunkPass;

typedef struct {
    int64_t number; // within its clip, from 0
    int frames;     // of input; may be 0
    bool is_last;
} Chunk;

// `network` is of MODE_STREAM. Output frame t comes out once input frame t * stride + `reach` is
// in, or the clip has ended; `reach` is at least model_reach.
Carry *carry_create(const Network *network, int reach, Error *err);
// Call it before a clip's first chunk, while no thread uses the carry.
void carry_reset(Carry *carry);
void carry_free(Carry *carry);

// For chunks of up to `frames` input frames.
ChunkPass *chunk_pass_create(const Network *network, int reach, int frames, Error *err);
void chunk_pass_free(ChunkPass *pass);
// Where the caller puts a chunk's scaled features: [frames][bands].
float *chunk_pass_input(const ChunkPass *pass);
// Returns the count of output frames, and writes them to outputs[OUTPUT_*], [rows][width], for each
// output that the network computes.
int chunk_pass_forward(ChunkPass *pass, Carry *carry, Chunk chunk, float *const *outputs);

// The most output frames of a chunk of up to `frames` input frames.
static inline int chunk_rows(int stride, int reach, int frames) {
    return (frames + reach) / stride + 1;
}
