// The types in which files store the values of tensors.
#pragma once

#include <stddef.h>

typedef enum {
    STORED_F32,
    STORED_F64,
    STORED_F16,
    STORED_BF16,
    STORED_I8,
    STORED_U8,
    STORED_I16,
    STORED_I32,
    STORED_I64,
} StoredType;

size_t stored_size(StoredType type);
// Converts `count` little-endian values, which need not be aligned.
void stored_to_floats(StoredType type, const void *bytes, size_t count, float *values);
