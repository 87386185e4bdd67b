// Threads that start at once.
#pragma once

#include <pthread.h>

// As pthread_create, with default attributes. Returns an errno.
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
