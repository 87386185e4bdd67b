// A smoother between a stream reader and a writer.
#pragma once

#include "stream/reader.h"

// Writes the whole stream to `fd`, with the settings' decisions in its header. It fails after the
// end record if that counts failures.
bool smooth_stream(StreamReader *reader, const ClassSettings *settings, int fd, Error *err);
