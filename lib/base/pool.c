#include "base/pool.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "base/thread.h"

// Waking a thread takes some tens of microseconds, which is a tenth of a short loop.
static const double SPIN_SECONDS = 1e-4;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t work_ready, work_done;
    Task *task;
    void *context;
    int count, next;
    atomic_int unfinished, runs;
    bool closing;
    int helper_count, helpers_numbered;
    pthread_t helpers[];
};

// Lets go of the lock until `value` is `wanted`, but only for a short time.
static void spin_until(Pool *pool, const atomic_int *value, int wanted) {
    pthread_mutex_unlock(&pool->lock);
    for (const double end = clock_seconds() + SPIN_SECONDS;
         *value != wanted && clock_seconds() < end;)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
}

// Called and returns with the lock held.
static void take_tasks(Pool *pool, int thread) {
    while (pool->next < pool->count) {
        int index = pool->next++;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->context, index, thread);
        pthread_mutex_lock(&pool->lock);
        if (--pool->unfinished == 0)
            pthread_cond_signal(&pool->work_done);
    }
}

static void *help(void *argument) {
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    int thread = ++pool->helpers_numbered;
    for (take_tasks(pool, thread); !pool->closing; take_tasks(pool, thread)) {
        spin_until(pool, &pool->runs, pool->runs + 1);
        if (pool->next == pool->count && !pool->closing)
            pthread_cond_wait(&pool->work_ready, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

Pool *pool_create(int threads, Error *err) {
    Pool *pool = allocate(1, sizeof *pool + (size_t)threads * sizeof(pthread_t), err);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_ready, NULL);
    pthread_cond_init(&pool->work_done, NULL);
    for (; pool->helper_count < threads - 1; pool->helper_count++) {
        int code = thread_start(&pool->helpers[pool->helper_count], help, pool);
        if (code) {
            error_set(err, "cannot start %d threads: %s", threads, strerror(code));
            pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_free(Pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pool->runs++;
    pthread_cond_broadcast(&pool->work_ready);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i], NULL);
    free(pool);
}

int pool_threads(const Pool *pool) {
    return pool ? pool->helper_count + 1 : 1;
}

void pool_run(Pool *pool, int count, Task *task, void *context) {
    if (pool_threads(pool) == 1 || count == 1) {
        for (int index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->unfinished = count;
    pool->next = 0;
    pool->runs++;
    pthread_cond_broadcast(&pool->work_ready);
    take_tasks(pool, 0);
    spin_until(pool, &pool->unfinished, 0);
    while (pool->unfinished)
        pthread_cond_wait(&pool->work_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
