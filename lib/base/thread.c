#include "base/thread.h"

#include <errno.h>
#include <sched.h>

// Linux tends to queue a new thread behind its creator, for up to a millisecond. So it is put on
// another core, and then given them all back.
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
#ifdef __GLIBC__
    cpu_set_t usable, others;
    const int here = sched_getcpu();
    if (here >= 0 && sched_getaffinity(0, sizeof usable, &usable) == 0 && CPU_COUNT(&usable) > 1) {
        others = usable;
        CPU_CLR(here, &others);
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
        const int code = pthread_create(thread, &attributes, run, argument);
        pthread_attr_destroy(&attributes);
        if (!code)
            pthread_setaffinity_np(*thread, sizeof usable, &usable);
        if (code != EINVAL && code != EPERM) // a sandbox may forbid choosing cores
            return code;
    }
#endif
    return pthread_create(thread, NULL, run, argument);
}
