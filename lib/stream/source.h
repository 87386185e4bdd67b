// One file or pipe, cut into whole msgpack values.
#pragma once

#include "stream/bounded.h"

enum { MAX_RECORD_BYTES = 256 << 20 };

typedef struct {
    int fd;
    bool is_file;
    bool patient;    // outlasts Ctrl-C for a while, waiting for the stream's end
    bool skips_bins; // in a file, a bin that ends a record is passed over: its bytes mean nothing
    char *bytes;
    size_t capacity, start, end; // bytes[start..end) are read but not yet taken
    int64_t position;            // of bytes[0] in the file
} Source;

typedef enum { SOURCE_FAILED, SOURCE_VALUE, SOURCE_END, SOURCE_CUT } SourceResult;

// "-" is stdin. It is refused unless it begins as a stream does, with a guess at what it is.
// Close it even after a failure.
bool source_open(Source *source, const char *path, Error *err);
// Whether msgpack that begins with this byte is a map, as every record is.
bool starts_a_map(unsigned char first);
// The document points into the source until the next call.
SourceResult source_next(Source *source, Document *document, Error *err);
void source_close(Source *source);
