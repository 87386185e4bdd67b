// The former names of base/ordered_queue.h, until its callers have moved.
#pragma once

#include "base/ordered_queue.h"

typedef OrderedQueue Conveyor;
#define conveyor_create ordered_queue_create
#define conveyor_claim ordered_queue_claim
#define conveyor_submit ordered_queue_submit
#define conveyor_drain ordered_queue_drain
#define conveyor_free ordered_queue_free
