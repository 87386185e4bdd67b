// An orderly stop after Ctrl-C, SIGTERM or SIGHUP. lib/ handles no signals: it says here when it
// would rather finish than be ended, and the program, if it has set the hooks, sees to the rest
// (see cli/process.c).
#pragma once

#include <signal.h>
#include <stdbool.h>

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct {
    void (*defer_interrupt)(bool defer); // true: call interrupt_request instead of ending
    void (*outlast_reader)(void);        // from now on, a write to a closed pipe only fails
} SignalHooks;

extern SignalHooks signal_hooks;

// Ctrl-C reaches all stages of a pipeline at once. In a live one the source should end its stream,
// and the others should work on until that end arrives. So all three signals are only noted from
// here on.
void interrupt_defer(void);
// Undoes that.
void interrupt_restore(void);
// Safe in a signal handler.
void interrupt_request(void);
bool interrupt_pending(void);
