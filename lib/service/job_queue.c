#include "service/job_queue.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/progress.h"

static const double RETRY_SECONDS = 3;

static void drop(JobQueue *self, size_t index) {
    program_free(&self->jobs[index].program);
    self->count--;
    memmove(self->jobs + index, self->jobs + index + 1, (self->count - index) * sizeof(Job));
}

static size_t first_waiting(const JobQueue *self) {
    return self->child != 0;
}

void job_queue_add(JobQueue *self, Job job) {
    Error err;
    if (self->count - first_waiting(self) >= self->limit) {
        if (!self->is_overflowing)
            report("%s: %zu are waiting, so the oldest are dropped", self->name, self->limit);
        self->is_overflowing = true;
        drop(self, first_waiting(self));
    }
    if (RESERVE(self->jobs, self->capacity, self->count + 1, &err)) {
        self->jobs[self->count++] = job;
        return;
    }
    report("%s: %s", self->name, err.text);
    program_free(&job.program);
}

void job_queue_drop_replaceable(JobQueue *self) {
    for (size_t i = self->count; i > first_waiting(self); i--)
        if (self->jobs[i - 1].is_replaceable)
            drop(self, i - 1);
    self->resumes_at = 0;
}

// `failure` is NULL after success.
static void finish_first(JobQueue *self, const char *failure) {
    if (failure && !self->is_failing)
        report("%s: %s%s", self->name, failure, self->retries ? "; trying again" : "");
    self->is_failing = failure && self->retries;
    if (self->is_failing)
        self->resumes_at = clock_seconds() + RETRY_SECONDS;
    else
        drop(self, 0);
    self->is_overflowing &= self->count > 0;
}

static void start_first(JobQueue *self) {
    Error err;
    const int output = self->retries ? NO_FD : STDERR_FILENO;
    self->started_at = clock_seconds();
    self->was_killed = false;
    if (!(self->child = child_start(&self->jobs[0].program, NO_FD, output, output, &err)))
        finish_first(self, err.text);
}

double job_queue_step(JobQueue *self) {
    bool succeeded;
    if (self->child && child_has_exited(&self->child, &succeeded))
        finish_first(self, succeeded          ? NULL
                           : self->was_killed ? "killed for taking too long"
                                              : "failed");
    while (!self->child && self->count && clock_seconds() >= self->resumes_at)
        start_first(self);
    if (!self->child)
        return self->count ? self->resumes_at - clock_seconds() : INFINITY;
    const double age = clock_seconds() - self->started_at;
    if (age >= self->timeout && !self->was_killed) {
        child_kill(self->child);
        self->was_killed = true;
    }
    return fmin(0.002 + age / 4, 0.25); // most jobs end within milliseconds
}

void job_queue_free(JobQueue *self) {
    if (self->count)
        report("%s: %zu left undone", self->name, self->count);
    child_kill(self->child);
    child_wait(&self->child);
    while (self->count)
        drop(self, self->count - 1);
    free(self->jobs);
}
