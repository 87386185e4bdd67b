// A parallel loop whose steps can fail.
#pragma once

#include "base/pool.h"

typedef bool FallibleJob(void *context, int index, Error *err);

// Fails with the error of the lowest index that failed, however many threads there are.
bool run_jobs(Pool *pool, int count, FallibleJob *job, void *context, Error *err);
// The same, with "WHAT: 3 of 90" as progress.
bool run_jobs_shown(Pool *pool, int count, FallibleJob *job, void *context, const char *what,
                    Error *err);
