#include "base/chains.h"

#include <pthread.h>

typedef struct {
    Task *work, *commit;
    void *context;
    int chains;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    int committed[MAX_CHAINS]; // counts
} Chains;

// The pool starts indices in order, so the one that is waited for is under way.
static void run_link(void *context, int index, int thread) {
    Chains *self = context;
    int *committed = &self->committed[index % self->chains];
    self->work(self->context, index, thread);
    pthread_mutex_lock(&self->lock);
    while (*committed < index / self->chains)
        pthread_cond_wait(&self->advanced, &self->lock);
    pthread_mutex_unlock(&self->lock);

    self->commit(self->context, index, thread);
    pthread_mutex_lock(&self->lock);
    ++*committed;
    pthread_cond_broadcast(&self->advanced);
    pthread_mutex_unlock(&self->lock);
}

void run_chains(Pool *pool, int count, int chains, Task *work, Task *commit, void *context) {
    Chains self = {
        work, commit, context, chains, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, {0}};
    pool_run(pool, count, run_link, &self);
}
