#include "kernel/blas.h"

#include <cblas.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/memory.h"

// Each call in progress holds a buffer from OpenBLAS's pool. The pool grows on demand, and where
// memory is limited it tries to for ever. So it is filled beforehand, and never asked for more.
enum { MAX_BUFFERS = 48 };                             // every build's pool has room for 50
static const size_t BUFFER_BYTES = (size_t)129 << 20;  // the largest that a common build maps
static const size_t SPARED_BYTES = (size_t)1024 << 20; // that a second buffer leaves to others

void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t buffer_free = PTHREAD_COND_INITIALIZER;
static int callers, max_callers;

// OpenBLAS built without threads hands the same buffer to two callers, so they take turns.
static int possible_callers(void) {
    return openblas_get_parallel() == OPENBLAS_SEQUENTIAL ? 1 : MAX_BUFFERS;
}

__attribute__((constructor)) static void use_calling_thread(void) {
    openblas_set_num_threads(1);
    max_callers = possible_callers();
}

static bool can_map(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

bool blas_reserve(int threads, Error *err) {
    void *buffers[MAX_BUFFERS];
    int count = 0, wanted = MIN(threads, possible_callers());
    while (count < wanted && can_map(BUFFER_BYTES + (count ? SPARED_BYTES : 0)))
        buffers[count++] = blas_memory_alloc(0);
    for (int i = 0; i < count; i++)
        blas_memory_free(buffers[i]);
    if (count == 0)
        return FAIL(err, "out of memory: OpenBLAS needs %zu MB more address space (ulimit -v)",
                    BUFFER_BYTES >> 20);
    max_callers = count;
    return true;
}

void blas_multiply(int rows, int columns, int depth, Matrix a, Matrix b, bool add, float *c,
                   int c_stride) {
    pthread_mutex_lock(&lock);
    while (callers == max_callers)
        pthread_cond_wait(&buffer_free, &lock);
    callers++;
    pthread_mutex_unlock(&lock);

    cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                b.transposed ? CblasTrans : CblasNoTrans, rows, columns, depth, 1, a.values,
                a.stride, b.values, b.stride, add ? 1 : 0, c, c_stride);

    pthread_mutex_lock(&lock);
    callers--;
    pthread_cond_signal(&buffer_free);
    pthread_mutex_unlock(&lock);
}
