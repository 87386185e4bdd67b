// One status line on stderr, shown only on a terminal and only once work has lasted a second.
#pragma once

#include "base/error.h"

// Seconds on a clock that never steps back.
double clock_seconds(void);

// Cheap enough to call per item: the line is redrawn five times a second at most.
void progress_show(const char *format, ...) PRINTF_LIKE(1);
void progress_clear(void);
