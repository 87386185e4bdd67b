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

PipeState pipe_poll(int fd, double grace) {
    if (interrupt_pending() && noticed_at == 0)
        noticed_at = clock_seconds();
    if ((cancelled && *cancelled) || (noticed_at != 0 && clock_seconds() - noticed_at >= grace))
        return PIPE_GIVEN_UP;
    // The signal may go to another thread, or come just before poll, hence the timeout.
    int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, POLL_MILLISECONDS);
    return ready > 0 || (ready < 0 && errno != EINTR) ? PIPE_READY : PIPE_EMPTY;
}

bool pipe_wait(int fd, double grace) {
    PipeState state = PIPE_EMPTY;
    while (state == PIPE_EMPTY)
        state = pipe_poll(fd, grace);
    return state == PIPE_READY;
}

void pipe_cancel_on(const atomic_bool *flag) {
    cancelled = flag;
}

bool pipe_can_be_cancelled(void) {
    return cancelled;
}
