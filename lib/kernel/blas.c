#include "kernel/blas.h"

#include <cblas.h>
#include <pthread.h>
#include <sched.h>

// OpenBLAS starts a spinning thread per usable core as it is loaded, before main. So the process
// narrows itself to one core just before the libraries initialise, and widens again after.
#ifdef __GLIBC__
static cpu_set_t usable;

static void hide_cores(void) {
    cpu_set_t current;
    CPU_ZERO(&current);
    CPU_SET(sched_getcpu(), &current);
    if (sched_getaffinity(0, sizeof usable, &usable) == 0)
        sched_setaffinity(0, sizeof current, &current);
}

__attribute__((used, section(".preinit_array"))) static void (*before_libraries)(void) = hide_cores;
#endif

// OpenBLAS built without threads hands the same buffer to two callers, so they take turns.
static bool takes_turns;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void after_libraries(void) {
#ifdef __GLIBC__
    sched_setaffinity(0, sizeof usable, &usable);
#endif
    openblas_set_num_threads(1);
    takes_turns = openblas_get_parallel() == OPENBLAS_SEQUENTIAL;
}

void blas_multiply(int rows, int columns, int depth, Matrix a, Matrix b, bool add, float *c,
                   int c_stride) {
    if (takes_turns)
        pthread_mutex_lock(&turn);
    cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                b.transposed ? CblasTrans : CblasNoTrans, rows, columns, depth, 1, a.values,
                a.stride, b.values, b.stride, add ? 1 : 0, c, c_stride);
    if (takes_turns)
        pthread_mutex_unlock(&turn);
}
