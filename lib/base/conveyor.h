// Jobs that one thread hands in, many work on, and that are delivered in their first order.
// The caller owns an array of `slots` jobs, which bounds the memory in flight. Delivery goes on
// while the caller is blocked on its input, so a slow source does not hold results back.
#pragma once

#include "base/pool.h"

typedef struct Conveyor Conveyor;

// Called for one slot at a time. A failure stops the conveyor.
typedef bool Deliver(void *context, int slot, Error *err);

// `work` gets the slot as its index. With one thread, both calls happen inside conveyor_submit.
Conveyor *conveyor_create(int threads, int slots, Task *work, Deliver *deliver, void *context,
                          Error *err);
// Waits for a free slot, to be filled and then submitted; -1 once a delivery has failed.
int conveyor_claim(Conveyor *conveyor, Error *err);
void conveyor_submit(Conveyor *conveyor);
// Waits until everything submitted is delivered.
bool conveyor_drain(Conveyor *conveyor, Error *err);
// Finishes what was submitted first.
void conveyor_free(Conveyor *conveyor);
