#include "stream/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/progress.h"

enum { PIPE_BYTES = 1 << 20, POLL_MILLISECONDS = 200 };

static _Thread_local const atomic_bool *cancelled;
static _Thread_local double noticed_at; // when this thread first saw the interrupt

void pipe_enlarge(int fd) {
#ifdef F_SETPIPE_SZ
    fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
#else
    (void)fd;
#endif
}

bool pipe_wait(int fd, double grace) {
    // The signal may go to another thread, or come just before poll, hence the timeout.
    for (struct pollfd input = {.fd = fd, .events = POLLIN}; !cancelled || !*cancelled;) {
        if (interrupt_pending() && noticed_at == 0)
            noticed_at = clock_seconds();
        if (noticed_at != 0 && clock_seconds() - noticed_at >= grace)
            return false;
        int ready = poll(&input, 1, POLL_MILLISECONDS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return true;
    }
    return false;
}

void pipe_cancel_on(const atomic_bool *flag) {
    cancelled = flag;
}

bool pipe_can_be_cancelled(void) {
    return cancelled;
}
