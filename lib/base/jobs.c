#include "base/jobs.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    FallibleJob *job;
    void *context;
    atomic_int first_failed;
    pthread_mutex_t lock;
    Error *err;
} Jobs;

static void run_job(void *context, int index, int thread) {
    (void)thread;
    Jobs *jobs = context;
    Error err;
    if (index > jobs->first_failed || jobs->job(jobs->context, index, &err))
        return;
    pthread_mutex_lock(&jobs->lock);
    if (index < jobs->first_failed) {
        jobs->first_failed = index;
        *jobs->err = err;
    }
    pthread_mutex_unlock(&jobs->lock);
}

bool run_jobs(Pool *pool, int count, FallibleJob *job, void *context, Error *err) {
    Jobs jobs = {job, context, count, PTHREAD_MUTEX_INITIALIZER, err};
    pool_run(pool, count, run_job, &jobs);
    return jobs.first_failed == count;
}
