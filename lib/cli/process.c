#include "cli/process.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/interrupt.h"
#include "base/memory.h"

enum { INSIST_MILLISECONDS = 2000 }; // timeout(1) and Make pass one signal on twice in less

static atomic_int stop_signal;
static atomic_llong stopped_at; // in milliseconds
static struct sigaction former_actions[COUNT_OF(STOP_SIGNALS)];
static bool deferring, always_deferring;

static void end_by(int signal_number) {
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void note_stop(int signal_number) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000;
    if (!stop_signal) {
        stopped_at = now;
        stop_signal = signal_number;
        interrupt_request();
    } else if (now - stopped_at >= INSIST_MILLISECONDS) {
        end_by(signal_number);
    }
}

static const struct sigaction NOTE_STOP = {.sa_handler = note_stop, .sa_flags = SA_RESTART};

static void defer_interrupt(bool defer) {
    if (defer == deferring || always_deferring)
        return;
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
        sigaction(STOP_SIGNALS[i], defer ? NULL : &former_actions[i],
                  defer ? &former_actions[i] : NULL);
        bool is_under_nohup = STOP_SIGNALS[i] == SIGHUP && former_actions[i].sa_handler == SIG_IGN;
        if (defer && !is_under_nohup)
            sigaction(STOP_SIGNALS[i], &NOTE_STOP, NULL);
    }
    deferring = defer;
}

static void outlast_reader(void) {
    signal(SIGPIPE, SIG_IGN);
}

void process_defer_stops(void) {
    defer_interrupt(true);
    always_deferring = true;
}

void process_end_if_stopped(void) {
    if (stop_signal)
        end_by(stop_signal);
}

// It grows the heap by a block that holds a huge page, and gives that back but for its unaligned
// start, which stays untouched.
void process_use_huge_pages(void) {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
    enum { HUGE_PAGE = 2 << 20, BLOCK = 2 * HUGE_PAGE };
    static char *volatile start __attribute__((unused));
    mallopt(M_MMAP_THRESHOLD, 2 * BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * BLOCK);
    char *block = malloc(BLOCK);
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE);
    if (!block)
        return;
    const size_t unaligned = HUGE_PAGE - (uintptr_t)block % HUGE_PAGE;
    madvise(block + unaligned, BLOCK - HUGE_PAGE, MADV_HUGEPAGE);
    start = realloc(block, unaligned);
#endif
}

// Two libraries act on the affinity mask as they are loaded, before main. OpenMP, which libsoxr
// brings in, pins the process to one core if OMP_PROC_BIND is set. OpenBLAS starts a spinning
// thread per core that it sees, so it is shown only one. The mask is put back afterwards.
#ifdef __GLIBC__
extern void openblas_set_num_threads(int threads) __attribute__((weak));
static cpu_set_t usable;
static bool has_usable;

// It runs before the sanitizers' own start, too.
__attribute__((no_sanitize("address", "thread"))) static void before_libraries(void) {
    has_usable = sched_getaffinity(0, sizeof usable, &usable) == 0;
    if (has_usable && openblas_set_num_threads) {
        static cpu_set_t current;
        CPU_SET(sched_getcpu(), &current);
        sched_setaffinity(0, sizeof current, &current);
    }
}

__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = before_libraries;
#endif

__attribute__((constructor)) static void after_libraries(void) {
#ifdef __GLIBC__
    if (has_usable)
        sched_setaffinity(0, sizeof usable, &usable);
#endif
    signal(SIGPIPE, SIG_DFL); // a closed pipe ends a filter quietly, whatever its parent ignores
    signal_hooks = (SignalHooks){defer_interrupt, outlast_reader};
}
