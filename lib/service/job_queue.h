// Programs that run one after another, in the background.
#pragma once

#include "service/child.h"

typedef struct {
    Program program;
    bool is_replaceable; // see job_queue_drop_replaceable
} Job;

// Set the first four members, and zero the rest.
typedef struct {
    const char *name; // for messages
    size_t limit;     // of waiting jobs; beyond it the oldest is dropped
    double timeout;   // seconds, after which a job is killed
    bool retries;     // a job that fails runs again, silently, before any other

    Job *jobs; // the first one is running if `child` is not 0
    size_t count, capacity;
    pid_t child;
    double started_at, resumes_at;
    bool was_killed, is_failing, is_overflowing;
} JobQueue;

// Takes the job over. Trouble is reported, never returned: listening goes on regardless.
void job_queue_add(JobQueue *queue, Job job);
// Drops the waiting jobs that are marked so, and ends any pause after a failure.
void job_queue_drop_replaceable(JobQueue *queue);
// Collects, kills and starts jobs without waiting. Returns the seconds until it is next due.
double job_queue_step(JobQueue *queue);
// Kills the running job, and drops the rest.
void job_queue_free(JobQueue *queue);
