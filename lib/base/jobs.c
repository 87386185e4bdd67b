#include "base/jobs.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/progress.h"

typedef struct {
    FallibleJob *job;
    void *context;
    atomic_int first_failed;
    pthread_mutex_t lock;
    Error *err;
    const char *what;
    int count;
} Jobs;

static void run_job(void *context, int index, int thread) {
    Jobs *jobs = context;
    Error err;
    if (jobs->what && thread == 0)
        progress_show("%s: %d of %d", jobs->what, index, jobs->count);
    if (index > jobs->first_failed || jobs->job(jobs->context, index, &err))
        return;
    pthread_mutex_lock(&jobs->lock);
    if (index < jobs->first_failed) {
        jobs->first_failed = index;
        *jobs->err = err;
    }
    pthread_mutex_unlock(&jobs->lock);
}

bool run_jobs_shown(Pool *pool, int count, FallibleJob *job, void *context, const char *what,
                    Error *err) {
    Jobs jobs = {job, context, count, PTHREAD_MUTEX_INITIALIZER, err, what, count};
    pool_run(pool, count, run_job, &jobs);
    if (what)
        progress_clear();
    return jobs.first_failed == count;
}

bool run_jobs(Pool *pool, int count, FallibleJob *job, void *context, Error *err) {
    return run_jobs_shown(pool, count, job, context, NULL, err);
}
