// Jobs that one thread hands in, many work on, and that are delivered in their first order.
// The caller owns an array of `slots` jobs, which bounds the memory in flight. Delivery goes on
// while the caller is blocked on its input, so a slow source does not hold results back.
#pragma once

#include "base/pool.h"

typedef struct OrderedQueue OrderedQueue;

// Called for one slot at a time. A failure stops the queue.
typedef bool Deliver(void *context, int slot, Error *err);

// `work` gets the slot as its index. With one thread, both calls happen inside
// ordered_queue_submit.
OrderedQueue *ordered_queue_create(int threads, int slots, Task *work, Deliver *deliver,
                                   void *context, Error *err);
// Waits for a free slot, to be filled and then submitted; -1 once a delivery has failed.
int ordered_queue_claim(OrderedQueue *queue, Error *err);
void ordered_queue_submit(OrderedQueue *queue);
// The same, but if no other job is in flight, the caller does this one and wakes no thread.
void ordered_queue_submit_here(OrderedQueue *queue);
// Waits until everything submitted is delivered.
bool ordered_queue_drain(OrderedQueue *queue, Error *err);
// Finishes what was submitted first.
void ordered_queue_free(OrderedQueue *queue);
