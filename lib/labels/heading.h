// What a column's heading says: a name and perhaps a unit, as in "Start (ms)" or "start_ms".
#pragma once

#include "labels/fields.h"

typedef struct {
    enum { UNIT_NONE, UNIT_TIME, UNIT_PERCENT, UNIT_OTHER } kind;
    double times, over; // a value * times / over is in seconds, or a fraction
} Unit;

Unit heading_unit(const char *heading);

// `names` is "name|other name|..."; letter case, blanks, punctuation and the unit do not count.
// The position of the heading's name among them, or -1.
int heading_rank(const char *heading, const char *names);
// The field with the earliest of `names`, or -1. Seconds win over other units.
int heading_find(const Fields *header, const char *names);
