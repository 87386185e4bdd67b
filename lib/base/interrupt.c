#include "base/interrupt.h"

#include <stdatomic.h>

SignalHooks signal_hooks;
static atomic_bool requested;

void interrupt_defer(void) {
    if (signal_hooks.defer_interrupt)
        signal_hooks.defer_interrupt(true);
}

void interrupt_restore(void) {
    if (signal_hooks.defer_interrupt)
        signal_hooks.defer_interrupt(false);
}

void interrupt_request(void) {
    requested = true;
}

bool interrupt_pending(void) {
    return requested;
}
