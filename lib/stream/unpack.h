// Typed, range-checked access to a parsed map. Messages name the key, and a missing one is an
// error. With a NULL key, each getter reads `map` itself, such as an item of an array.
#pragma once

#include "base/names.h"
#include "stream/bounded.h"

enum { MAX_TEXT_BYTES = 1 << 16 };

typedef msgpack_object Value;

// NULL if the key is absent or nil, or if `map` is no map. Test optional keys with it.
const Value *map_find(const Value *map, const char *key);
bool value_is_text(const Value *value, const char *text);

bool get_map(const Value *map, const char *key, const Value **value, Error *err);
bool get_array(const Value *map, const char *key, int min_count, int max_count, const Value **items,
               int *count, Error *err);
bool get_bool(const Value *map, const char *key, bool *value, Error *err);
bool get_int(const Value *map, const char *key, int min, int max, int *value, Error *err);
bool get_wide(const Value *map, const char *key, int64_t min, int64_t max, int64_t *value,
              Error *err);
bool get_real(const Value *map, const char *key, double min, double max, double *value, Error *err);
bool get_choice(const Value *map, const char *key, const char *choices, int *index, Error *err);
// The caller frees *text.
bool get_text(const Value *map, const char *key, char **text, Error *err);
// *text lasts until the document's next parse.
bool get_text_in(Document *document, const Value *map, const char *key, const char **text,
                 Error *err);
// Adds to `names`, refusing empty and repeated ones.
bool get_names(const Value *map, const char *key, int max_count, Names *names, Error *err);
// Borrowed, and not aligned.
bool get_bin(const Value *map, const char *key, const char **bytes, size_t *size, Error *err);
// Copies a bin of exactly `count` finite float32.
bool get_floats(const Value *map, const char *key, float *values, size_t count, Error *err);

bool floats_finite(const float *values, size_t count);
