// Headers and records to and from msgpack maps; see sedpipe-stream(5).
#pragma once

#include "stream/pack.h"
#include "stream/record.h"
#include "stream/unpack.h"

#define STREAM_MAGIC "sedpipe"
enum { STREAM_VERSION = 1 };
#define MAX_STREAM_SECONDS 1e11 // of any time in a record

void header_pack(Packer *packer, const Header *header);
// The caller frees the header, even after a failure.
bool header_unpack(const Value *map, Header *header, Error *err);
bool is_header(const Value *map);
// Whether frames under the two headers mean the same. Fails with the first difference.
bool header_match(const Header *got, const Header *wanted, Error *err);

// The values come last, and are left to the caller to send if record->values is NULL.
void record_pack(Packer *packer, const Record *record, int width);

// What an unpacked record borrows. It must stay where record_store_init found it.
typedef struct {
    Document document;
    Packer extras;
    float *values;
    size_t capacity;
    bool skips_values; // frames and tags come with their count, and NULL values
} RecordStore;

void record_store_init(RecordStore *store);
void record_store_free(RecordStore *store);
// Reads the map in store->document. A clip's end without a duration gets a negative one.
bool record_unpack(RecordStore *store, int width, Record *record, Error *err);
