// Reads FlatBuffers without trusting them. What lies outside the file reads as absent or zero, and
// sets `damaged`, so that a caller checks once after many reads.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool damaged;
} Flatbuffer;

typedef struct {
    Flatbuffer *file;
    size_t at; // 0 for an absent table, all of whose fields are absent
} FlatTable;

typedef struct {
    Flatbuffer *file;
    size_t at, count, item_size;
} FlatVector;

FlatTable flat_root(Flatbuffer *file);
// Fields are numbered in the order of the schema. Integers of 1, 4 or 8 bytes are signed.
int64_t flat_integer(FlatTable table, int field, size_t size, int64_t fallback);
float flat_float(FlatTable table, int field, float fallback);
FlatTable flat_table(FlatTable table, int field);
// Empty if absent. A string is a vector of bytes, and a table takes 4 bytes.
FlatVector flat_vector(FlatTable table, int field, size_t item_size);

int64_t flat_integer_at(FlatVector vector, size_t index);
float flat_float_at(FlatVector vector, size_t index);
FlatTable flat_table_at(FlatVector vector, size_t index);
