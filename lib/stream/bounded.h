// Parsing msgpack that nobody vouches for. msgpack-c reserves memory for whatever count it reads,
// so a scan first proves that the value is all there, and within limits.
#pragma once

#include <msgpack.h>

#include "base/error.h"

enum { MAX_NESTING = 24, MAX_VALUES = 1 << 21 };

// Zero-initialise it for each value.
typedef struct {
    size_t size; // bytes scanned so far; at the end, the size of the value
    size_t values;
    int depth;
    size_t left[MAX_NESTING + 1]; // values still to come in each open map or array
} Scan;

typedef enum { SCAN_REFUSED, SCAN_SHORT, SCAN_WHOLE } ScanResult;

// After SCAN_SHORT, call again with the same bytes and more: the scan goes on where it stopped.
ScanResult scan_value(Scan *scan, const char *bytes, size_t size, size_t max_bytes, Error *err);

// Zero-initialise it. Texts and bins in `root` point into the parsed bytes.
typedef struct {
    msgpack_object root;
    msgpack_zone *zone;
    size_t size; // bytes that the value takes
} Document;

// Parses the first value in `bytes`, in place of any that the document held.
bool document_parse(Document *document, const char *bytes, size_t size, Error *err);
// Memory that lasts until the next parse.
void *document_allocate(Document *document, size_t count, size_t size, Error *err);
void document_free(Document *document);
