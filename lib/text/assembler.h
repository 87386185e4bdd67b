// Builds a valid stream from rows and from the records of "#" lines, whichever of them there are.
#pragma once

#include "stream/writer.h"
#include "text/rows.h"

// Zero-initialise it.
typedef struct {
    const Header *header;
    StreamWriter *writer;
    Names names;
    const char *clip; // the open one, or NULL
    bool declared;    // by a record, so a record must end it too
    int64_t frames;
    double last_onset, last_offset;
    float *block;
    int block_frames, block_limit;
    Record *block_record; // holds the block's unknown keys
    Record *end;          // the sum of the end records so far
} Assembler;

// The header must outlive the assembler.
bool assembler_start(Assembler *assembler, const Header *header, int fd, Error *err);
// A row must start where the one before it in its clip ends.
bool assembler_row(Assembler *assembler, const Row *row, Error *err);
// A frames record has no values: it announces `frame_count` rows.
bool assembler_record(Assembler *assembler, const Record *record, int frame_count, Error *err);
// Ends the clip that rows have started, if any.
bool assembler_break(Assembler *assembler, Error *err);
// Writes the end record, and fails after it if that counts failures.
bool assembler_finish(Assembler *assembler, Error *err);
void assembler_free(Assembler *assembler);
