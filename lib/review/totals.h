// Events and seconds per hour and class, as a table.
#pragma once

#include <stdio.h>

#include "review/event_list.h"

// An event counts in the hour of its onset, and its seconds in the hours that they fall in.
// Without a clock time, hours run from its recording's start. Rejected events are left out.
bool totals_write(const EventList *list, FILE *out, Error *err);
