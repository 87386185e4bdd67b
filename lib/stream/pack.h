// Writing msgpack into memory. Running out of it is remembered, so callers check once, at the end.
#pragma once

#include <msgpack.h>

#include "base/names.h"

// It points into itself, so it must stay where packer_init found it.
typedef struct {
    msgpack_packer raw; // for msgpack_pack_*
    char *bytes;
    size_t size, capacity;
    bool failed;
} Packer;

void packer_init(Packer *packer);
bool packer_check(const Packer *packer, Error *err);
void packer_free(Packer *packer);

// Each writes `key` and then a value. A NULL key writes the value alone, as in an array.
void pack_map(Packer *packer, const char *key, size_t pair_count);
void pack_array(Packer *packer, const char *key, size_t count);
void pack_bool(Packer *packer, const char *key, bool value);
void pack_int(Packer *packer, const char *key, int64_t value);
void pack_real(Packer *packer, const char *key, double value);
void pack_text(Packer *packer, const char *key, const char *text);
// `choices` is "first|second|..."; the name is written, not the index.
void pack_choice(Packer *packer, const char *key, const char *choices, int index);
void pack_texts(Packer *packer, const char *key, const char *const *texts, int count);
void pack_names(Packer *packer, const char *key, const Names *names);
void pack_bin(Packer *packer, const char *key, const void *bytes, size_t size);
// A bin of little-endian float32. With NULL `values`, only its head: the caller sends the rest.
void pack_floats(Packer *packer, const char *key, const float *values, size_t count);
// Bytes that are msgpack already.
void pack_verbatim(Packer *packer, const void *bytes, size_t size);
