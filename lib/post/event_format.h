// Events as rows of text.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/names.h"
#include "post/clip_clock.h"
#include "post/detector.h"
#include "stream/status.h"

#define FORMAT_CHOICES "tsv|audacity|raven|jsonl"
enum { FORMAT_TSV, FORMAT_AUDACITY, FORMAT_RAVEN, FORMAT_JSONL };

typedef struct {
    FILE *out;
    int format; // FORMAT_*
    const Names *classes;
    bool confidence, clock;
    bool live;       // JSON lines tell onsets and offsets apart
    bool names_clip; // Audacity has no column for the clip, so its name goes before the class
    int64_t rows;

    const char *clip;
    const char *path; // of its audio, for Raven; NULL if unknown
    int channel;      // from 1; 0 for a mix
    double high_hz;   // Raven's selections span all frequencies that were heard
    ClipClock times;
    double elapsed; // the clips before this one: Raven lays them end to end
} EventTable;

// What a clip's own file ends with.
const char *event_file_suffix(int format);
void event_table_head(EventTable *table);
void event_table_row(EventTable *table, const Detection *event);
// A change in a live source's state, which only JSON lines can hold.
void event_table_status(const EventTable *table, const Status *status);
