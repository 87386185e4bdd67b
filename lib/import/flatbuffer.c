#include "import/flatbuffer.h"

#include <string.h>

static bool inside(Flatbuffer *file, size_t at, size_t size) {
    bool fits = at <= file->size && size <= file->size - at;
    file->damaged |= !fits;
    return fits;
}

static uint64_t read_unsigned(Flatbuffer *file, size_t at, size_t size) {
    uint64_t bits = 0;
    if (inside(file, at, size))
        memcpy(&bits, file->bytes + at, size);
    return bits;
}

static int64_t read_signed(Flatbuffer *file, size_t at, size_t size) {
    uint64_t bits = read_unsigned(file, at, size);
    return size == 1 ? (int8_t)bits : size == 4 ? (int32_t)bits : (int64_t)bits;
}

static float read_float(Flatbuffer *file, size_t at) {
    uint32_t bits = (uint32_t)read_unsigned(file, at, sizeof bits);
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// An offset counts from its own position.
static size_t follow(Flatbuffer *file, size_t at) {
    size_t target = at + read_unsigned(file, at, 4);
    return inside(file, target, 4) ? target : 0;
}

// A table starts with the distance back to its vtable: two sizes, then an offset per field.
static size_t field_position(FlatTable table, int field) {
    if (!table.at)
        return 0;
    size_t vtable = table.at - (size_t)read_signed(table.file, table.at, 4);
    size_t entry = 4 + 2 * (size_t)field;
    if (entry + 2 > read_unsigned(table.file, vtable, 2))
        return 0;
    size_t offset = read_unsigned(table.file, vtable + entry, 2);
    return offset ? table.at + offset : 0;
}

FlatTable flat_root(Flatbuffer *file) {
    return (FlatTable){file, follow(file, 0)};
}

int64_t flat_integer(FlatTable table, int field, size_t size, int64_t fallback) {
    size_t at = field_position(table, field);
    return at ? read_signed(table.file, at, size) : fallback;
}

float flat_float(FlatTable table, int field, float fallback) {
    size_t at = field_position(table, field);
    return at ? read_float(table.file, at) : fallback;
}

FlatTable flat_table(FlatTable table, int field) {
    size_t at = field_position(table, field);
    return (FlatTable){table.file, at ? follow(table.file, at) : 0};
}

FlatVector flat_vector(FlatTable table, int field, size_t item_size) {
    size_t at = flat_table(table, field).at;
    size_t count = at ? read_unsigned(table.file, at, 4) : 0;
    if (!count || !inside(table.file, at + 4, count * item_size))
        return (FlatVector){table.file, 0, 0, item_size};
    return (FlatVector){table.file, at + 4, count, item_size};
}

static size_t item_position(FlatVector vector, size_t index) {
    vector.file->damaged |= index >= vector.count;
    return index < vector.count ? vector.at + index * vector.item_size : 0;
}

int64_t flat_integer_at(FlatVector vector, size_t index) {
    size_t at = item_position(vector, index);
    return at ? read_signed(vector.file, at, vector.item_size) : 0;
}

float flat_float_at(FlatVector vector, size_t index) {
    size_t at = item_position(vector, index);
    return at ? read_float(vector.file, at) : 0;
}

FlatTable flat_table_at(FlatVector vector, size_t index) {
    size_t at = item_position(vector, index);
    return (FlatTable){vector.file, at ? follow(vector.file, at) : 0};
}
