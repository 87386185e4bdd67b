// Writes a stream. Tags wait for their frames, and so does a clip's start unless the stream is
// live. Nothing else waits.
#pragma once

#include "stream/record.h"

enum { BLOCK_FLOATS = MAX_WIDTH }; // the most in one frames record

typedef struct StreamWriter StreamWriter;

// Refuses a terminal with a hint. stream_create does too; this is for before any work is done.
bool stream_check_output(int fd, Error *err);
// Writes the header.
StreamWriter *stream_create(int fd, const Header *header, Error *err);
// Any number of frames may be given at once. RECORD_END completes the stream.
bool stream_write(StreamWriter *writer, const Record *record, Error *err);
bool stream_write_frames(StreamWriter *writer, const float *values, int frame_count, Error *err);
// An endless source's audio or features end only when their reader leaves. Writing then fails
// without SIGPIPE, and this says that the failure is no fault.
bool stream_outlasted_reader(void);
// Without a RECORD_END before it, the next stage sees a cut stream.
void stream_writer_free(StreamWriter *writer);
