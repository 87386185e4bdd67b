// Writes a stream. Output is flushed after each clip, and after each record of a live stream.
#pragma once

#include "stream/record.h"

typedef struct StreamWriter StreamWriter;

// Writes the header. A terminal is refused with a hint.
StreamWriter *stream_create(int fd, const Header *header, Error *err);
// Any number of frames may be given at once. RECORD_END completes the stream.
bool stream_write(StreamWriter *writer, const Record *record, Error *err);
bool stream_write_frames(StreamWriter *writer, const float *values, int frame_count, Error *err);
// Without a RECORD_END before it, the next stage sees a cut stream.
void stream_writer_free(StreamWriter *writer);
