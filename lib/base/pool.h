// Parallel loops on threads that sleep between them.
#pragma once

#include "base/cores.h"
#include "base/error.h"

typedef struct Pool Pool;

// `thread` is below pool_threads(), for picking scratch memory.
typedef void Task(void *context, int index, int thread);

// The caller counts as one of the threads.
Pool *pool_create(int threads, Error *err);
void pool_free(Pool *pool);

// A NULL pool is one thread.
int pool_threads(const Pool *pool);
// Calls `task` for each index below `count`, starting them in order, and waits for all.
// Not re-entrant.
void pool_run(Pool *pool, int count, Task *task, void *context);
