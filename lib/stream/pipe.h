// What stages need from the pipes between them: room, and waits that can be given up.
#pragma once

#include <stdatomic.h>

#include "base/interrupt.h"

// Lets a writer run further ahead of its reader. It does nothing where that is not possible.
void pipe_enlarge(int fd);

// Waits until `fd` can be read. False once a deferred interrupt is `grace` seconds old, or once
// this thread is cancelled.
bool pipe_wait(int fd, double grace);
// The same, but it waits for 0.2 s at most.
typedef enum { PIPE_READY, PIPE_EMPTY, PIPE_GIVEN_UP } PipeState;
PipeState pipe_poll(int fd, double grace);
// The calling thread counts as cancelled once *flag is set, so that a stalled writer cannot keep
// it from being joined.
void pipe_cancel_on(const atomic_bool *flag);
bool pipe_can_be_cancelled(void);
