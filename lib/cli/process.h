// The process's own affairs: signals and CPU affinity. Every filter links process.c, which sets
// them up before main.
#pragma once

// For long work that can stop between its steps. From here on SIGINT, SIGTERM and SIGHUP only make
// interrupt_pending() true. One that is repeated after two seconds ends the process at once.
void process_defer_stops(void);
// If a signal was deferred, ends the process by it, so that a calling shell or Make stops too.
void process_end_if_stopped(void);

// Puts the next 2 MB of small allocations on a huge page. That spares a short run the page faults
// of its buffers, and a live one TLB misses at each wake-up. Call it once.
void process_use_huge_pages(void);
