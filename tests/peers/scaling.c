// Linked into crnn-train with --wrap, and run with -j 1, this times every task of every parallel
// loop. It then deals the tasks to more threads as the pool would, and prints the speed-ups that
// this predicts. They leave out memory bandwidth, waking threads, and waiting for a turn to add.
#include <stdio.h>

#include "base/memory.h"
#include "base/progress.h"
#include "train/trainer.h"

enum { MOST_THREADS = 64 };
static const int THREADS[] = {1, 2, 4, 8, 16, 32, MOST_THREADS};

typedef struct {
    double whole;                    // seconds of a step
    double loops[COUNT_OF(THREADS)]; // of its parallel loops, by threads
} StepTimes;

static StepTimes step, best;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker's names
bool __real_trainer_step(Trainer *trainer, Error *err);
bool __wrap_trainer_step(Trainer *trainer, Error *err);
void __wrap_pool_run(Pool *pool, int count, Task *task, void *context);

void __wrap_pool_run(Pool *pool, int count, Task *task, void *context) {
    (void)pool;
    double busy[COUNT_OF(THREADS)][MOST_THREADS] = {0}, longest[COUNT_OF(THREADS)] = {0};
    const double began = clock_seconds(), before = step.loops[0];
    for (int index = 0; index < count; index++) {
        const double start = clock_seconds();
        task(context, index, 0);
        const double seconds = clock_seconds() - start;
        for (size_t i = 0; i < COUNT_OF(THREADS); i++) {
            double *first_free = busy[i];
            for (int thread = 1; thread < THREADS[i]; thread++)
                first_free = busy[i][thread] < *first_free ? &busy[i][thread] : first_free;
            *first_free += seconds;
            longest[i] = MAX(longest[i], *first_free);
        }
    }
    for (size_t i = 0; i < COUNT_OF(THREADS); i++)
        step.loops[i] += longest[i];
    step.whole -= clock_seconds() - began - (step.loops[0] - before); // this bookkeeping
}

bool __wrap_trainer_step(Trainer *trainer, Error *err) {
    step = (StepTimes){-clock_seconds(), {0}};
    const bool ok = __real_trainer_step(trainer, err);
    step.whole += clock_seconds();
    if (best.whole == 0 || step.whole < best.whole)
        best = step;
    return ok;
}
// NOLINTEND(bugprone-reserved-identifier,cert-*)

__attribute__((destructor)) static void print_prediction(void) {
    const double serial = best.whole - best.loops[0];
    printf("a step of %.0f ms, %.2f%% of it serial; predicted speed-up by cores:", 1e3 * best.whole,
           100 * serial / best.whole);
    for (size_t i = 1; i < COUNT_OF(THREADS); i++)
        printf("  %d: %.1fx", THREADS[i], best.whole / (serial + best.loops[i]));
    printf("\n");
}
