// A parallel loop whose results are summed in an order that does not depend on the threads.
#pragma once

#include "base/pool.h"

enum { MAX_CHAINS = 64 };

// Calls `work` and then `commit` for each index, on one thread. An index belongs to chain
// index % chains, and the commits of a chain come one at a time, in order.
void run_chains(Pool *pool, int count, int chains, Task *work, Task *commit, void *context);
