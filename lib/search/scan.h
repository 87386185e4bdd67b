// Finds the windows most like a query, in one pass over the embeddings.
#pragma once

#include "base/pool.h"
#include "search/query.h"

enum { MAX_MATCHES = 1000000, MAX_WINDOW_SECONDS = 60 };

typedef struct {
    FrameRange span;
    float score; // the cosine
} Match;

// Zero-initialise it, and free `items`.
typedef struct {
    Match *items;
    size_t count, capacity;
} Matches;

// Gives the best `wanted` windows of about `seconds`, best first. Each scores above all that
// overlap it. The result does not depend on the threads.
bool scan_embeddings(const Embeddings *embeddings, const Whitening *whitening, const Query *query,
                     double seconds, int wanted, Pool *pool, Matches *matches, Error *err);
