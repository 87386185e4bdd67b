#include "stream/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/progress.h"

enum { PIPE_BYTES = 1 << 20, POLL_MILLISECONDS = 200 };

static atomic_bool interrupted;
static bool deferring;
static struct sigaction former_action;
static double noticed_at;

void pipe_enlarge(int fd) {
#ifdef F_SETPIPE_SZ
    fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
#else
    (void)fd;
#endif
}

void pipe_end_quietly(void) {
    signal(SIGPIPE, SIG_DFL);
}

static void note_interrupt(int signal_number) {
    (void)signal_number;
    interrupted = true;
}

void interrupt_defer(void) {
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    if (!deferring)
        deferring = sigaction(SIGINT, &action, &former_action) == 0;
}

void interrupt_restore(void) {
    if (deferring)
        sigaction(SIGINT, &former_action, NULL);
    deferring = false;
}

bool interrupt_pending(void) {
    return interrupted;
}

bool pipe_wait(int fd, double grace) {
    // The signal may go to another thread, or come just before poll, hence the timeout.
    for (struct pollfd input = {.fd = fd, .events = POLLIN};;) {
        if (interrupted && noticed_at == 0)
            noticed_at = clock_seconds();
        if (noticed_at != 0 && clock_seconds() - noticed_at >= grace)
            return false;
        int ready = poll(&input, 1, POLL_MILLISECONDS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return true;
    }
}
