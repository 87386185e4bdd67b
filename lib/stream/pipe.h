// What stages need from the pipes between them: room, and an orderly end after Ctrl-C.
#pragma once

#include "base/error.h"

// Lets a writer run further ahead of its reader. It does nothing where that is not possible.
void pipe_enlarge(int fd);
// Makes a write to a closed pipe end this process without a word, even if its parent ignores
// SIGPIPE.
void pipe_end_quietly(void);

// Ctrl-C reaches all stages of a pipeline at once. In a live one the source should end its stream,
// and the others should work on until that end arrives. So SIGINT is only noted from here on.
void interrupt_defer(void);
// Undoes that.
void interrupt_restore(void);
bool interrupt_pending(void);
// Waits until `fd` can be read. False once a deferred interrupt is `grace` seconds old.
bool pipe_wait(int fd, double grace);
