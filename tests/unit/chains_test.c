#include "unit.h"

#include <unistd.h>

#include "base/chains.h"

enum { COUNT = 60, CHAINS = 4, THREADS = 9 };

typedef struct {
    int worked[THREADS]; // the index that each thread has in hand
    int committed[CHAINS][COUNT / CHAINS], counts[CHAINS];
} Log;

// Early indices take longest, so that later ones of their chain are ready first.
static void work(void *context, int index, int thread) {
    Log *log = context;
    usleep(200 * (THREADS - index % THREADS));
    log->worked[thread] = index;
}

static void commit(void *context, int index, int thread) {
    Log *log = context;
    log->committed[index % CHAINS][log->counts[index % CHAINS]++] = log->worked[thread];
}

static void each_chain_commits_its_own_work_in_order(void **state) {
    (void)state;
    Error err;
    Pool *pool = pool_create(THREADS, &err);
    assert_ok(pool, err);
    Log log = {0};
    run_chains(pool, COUNT, CHAINS, work, commit, &log);
    for (int index = 0; index < COUNT; index++)
        assert_int_equal(log.committed[index % CHAINS][index / CHAINS], index);
    pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_chain_commits_its_own_work_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
