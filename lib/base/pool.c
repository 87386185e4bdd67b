#include "base/pool.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t work_ready, work_done;
    Task *task;
    void *context;
    int count, next, unfinished;
    bool closing;
    int helper_count, helpers_numbered;
    pthread_t helpers[];
};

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
    for (take_tasks(pool, thread); !pool->closing; take_tasks(pool, thread))
        pthread_cond_wait(&pool->work_ready, &pool->lock);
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
        int code = pthread_create(&pool->helpers[pool->helper_count], NULL, help, pool);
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
    pool->count = pool->unfinished = count;
    pool->next = 0;
    pthread_cond_broadcast(&pool->work_ready);
    take_tasks(pool, 0);
    while (pool->unfinished)
        pthread_cond_wait(&pool->work_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
