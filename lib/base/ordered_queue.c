#include "base/ordered_queue.h"

#include <stdint.h>

#include "base/memory.h"
#include "base/thread.h"

struct OrderedQueue {
    pthread_mutex_t lock;
    pthread_cond_t job_ready, slot_free;
    Task *work;
    Deliver *deliver;
    void *context;
    int slots;
    bool *worked;                          // [slots]
    int64_t submitted, started, delivered; // job n lives in slot n % slots
    bool delivering, closing, failed;
    Error failure;
    int most_workers; // they are started as more jobs come to be in flight
    int worker_count, workers_numbered;
    pthread_t workers[];
};

// This and run_next_job are called and return with the lock held.
static void deliver_in_order(OrderedQueue *self) {
    self->delivering = true;
    for (int slot; self->worked[slot = (int)(self->delivered % self->slots)];) {
        bool failed = self->failed;
        pthread_mutex_unlock(&self->lock);
        failed = failed || !self->deliver(self->context, slot, &self->failure);
        pthread_mutex_lock(&self->lock);
        self->failed = failed;
        self->worked[slot] = false;
        self->delivered++;
        pthread_cond_signal(&self->slot_free);
    }
    self->delivering = false;
}

static void run_next_job(OrderedQueue *self, int thread) {
    int slot = (int)(self->started++ % self->slots);
    pthread_mutex_unlock(&self->lock);
    self->work(self->context, slot, thread);
    pthread_mutex_lock(&self->lock);
    self->worked[slot] = true;
    if (!self->delivering)
        deliver_in_order(self);
}

static void *run_worker(void *argument) {
    OrderedQueue *self = argument;
    pthread_mutex_lock(&self->lock);
    int thread = self->workers_numbered++;
    while (self->started < self->submitted || !self->closing) {
        if (self->started < self->submitted)
            run_next_job(self, thread);
        else
            pthread_cond_wait(&self->job_ready, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

OrderedQueue *ordered_queue_create(int threads, int slots, Task *work, Deliver *deliver,
                                   void *context, Error *err) {
    OrderedQueue *self = allocate(1, sizeof *self + (size_t)threads * sizeof(pthread_t), err);
    if (!self)
        return NULL;
    *self = (OrderedQueue){.work = work, .deliver = deliver, .context = context, .slots = slots};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->job_ready, NULL);
    pthread_cond_init(&self->slot_free, NULL);
    self->most_workers = threads > 1 ? threads : 0;
    self->worked = allocate((size_t)slots, sizeof(bool), err);
    if (self->worked)
        return self;
    ordered_queue_free(self);
    return NULL;
}

static bool wait_until_at_most(OrderedQueue *self, int in_flight, Error *err) {
    pthread_mutex_lock(&self->lock);
    while (self->submitted - self->delivered > in_flight)
        pthread_cond_wait(&self->slot_free, &self->lock);
    bool failed = self->failed;
    pthread_mutex_unlock(&self->lock);
    if (failed)
        *err = self->failure;
    return !failed;
}

int ordered_queue_claim(OrderedQueue *self, Error *err) {
    return wait_until_at_most(self, self->slots - 1, err) ? (int)(self->submitted % self->slots)
                                                          : -1;
}

// If the system gives no more threads, those that there are do the work, or else the caller.
static void add_worker_if_needed(OrderedQueue *self) {
    if (self->worker_count >= MIN(self->most_workers, self->submitted - self->delivered))
        return;
    pthread_t *thread = &self->workers[self->worker_count];
    bool is_last = self->worker_count + 1 == self->most_workers; // it may have the caller's core
    int code = is_last ? pthread_create(thread, NULL, run_worker, self)
                       : thread_start(thread, run_worker, self);
    if (code == 0)
        self->worker_count++;
    else
        self->most_workers = self->worker_count;
}

static void submit(OrderedQueue *self, bool prefers_here) {
    pthread_mutex_lock(&self->lock);
    bool is_idle = self->submitted == self->delivered; // so no worker is using thread 0's state
    self->submitted++;
    bool stays_here = prefers_here && is_idle;
    if (!stays_here)
        add_worker_if_needed(self);
    if (!self->worker_count || stays_here)
        run_next_job(self, 0);
    else
        pthread_cond_signal(&self->job_ready);
    pthread_mutex_unlock(&self->lock);
}

void ordered_queue_submit(OrderedQueue *self) {
    submit(self, false);
}

void ordered_queue_submit_here(OrderedQueue *self) {
    submit(self, true);
}

bool ordered_queue_drain(OrderedQueue *self, Error *err) {
    return wait_until_at_most(self, 0, err);
}

void ordered_queue_free(OrderedQueue *self) {
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->job_ready);
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; i < self->worker_count; i++)
        pthread_join(self->workers[i], NULL);
    free(self->worked);
    free(self);
}
