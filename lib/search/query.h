// What to search for: the mean direction of one or more examples.
#pragma once

#include "search/whitening.h"

// Frames, counted over all clips.
typedef struct {
    int64_t first, end;
} FrameRange;

// Zero-initialise it.
typedef struct {
    float *vector; // [stride], of length 1 after query_finish
    int examples;
    double seconds;       // of all examples together
    char *name;           // the first example's, without folders and extension
    FrameRange *excluded; // the examples that are part of the searched clips
    size_t excluded_count, excluded_capacity;
} Query;

// `example` is a clip of `searched` or an embedding stream, each of whose clips counts once.
// It may end in "@ONSET-OFFSET", in seconds.
bool query_add(Query *query, const char *example, const Embeddings *searched,
               const Whitening *whitening, Error *err);
bool query_finish(Query *query, const Whitening *whitening, Error *err);
void query_free(Query *query);
