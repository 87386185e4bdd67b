// What wav2mel says about a live source: the `source` and `clock` records of sedpipe-stream(5).
// Other stages pass them on as unknown records, ahead of any frames that they still hold, so each
// says which point of the clip it is about.
#pragma once

#include "stream/pack.h"
#include "stream/record.h"

#define SOURCE_STATE_CHOICES "listening|silent|stalled|ended"
enum { STATE_LISTENING, STATE_SILENT, STATE_STALLED, STATE_ENDED };

typedef struct {
    enum { STATUS_NONE, STATUS_SOURCE, STATUS_CLOCK } type;
    double position; // seconds of the clip's audio
    int state;       // STATUS_SOURCE: STATE_*
    bool has_time;   // always, in STATUS_CLOCK
    double time;     // on the wall clock, at `position`
} Status;

// The record borrows from `packer`, which must be empty.
bool status_to_record(const Status *status, Packer *packer, Record *record, Error *err);
// The type is STATUS_NONE for any other record, or one that a stage has made up with such a type.
Status status_of_record(const Record *record);
