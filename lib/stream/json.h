// Any msgpack value as JSON, and back without loss. What JSON cannot hold (bins, float32, text that
// is not UTF-8, keys that are not text) becomes {"$msgpack": "HEX"}.
#pragma once

#include <jansson.h>

#include "stream/pack.h"
#include "stream/unpack.h"

// NULL when out of memory.
json_t *value_to_json(const Value *value);
void pack_json(Packer *packer, json_t *value);
// One line, with no more digits than the reals need. The caller frees it.
char *json_line(json_t *value, Error *err);
