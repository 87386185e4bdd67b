#include "stream/unpack.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/parse.h"

enum {
    INTEGER = 1 << MSGPACK_OBJECT_POSITIVE_INTEGER | 1 << MSGPACK_OBJECT_NEGATIVE_INTEGER,
    NUMBER = INTEGER | 1 << MSGPACK_OBJECT_FLOAT32 | 1 << MSGPACK_OBJECT_FLOAT64,
    TEXT = 1 << MSGPACK_OBJECT_STR | 1 << MSGPACK_OBJECT_BIN, // a file's name may not be UTF-8
};

static bool fail_at(const char *key, Error *err) {
    return key && FAIL_IN(err, "%s", key);
}

#define FAIL_AT(key, err, ...) (error_set(err, __VA_ARGS__), fail_at(key, err), false)

bool value_is_text(const Value *value, const char *text) {
    return value && value->type == MSGPACK_OBJECT_STR && value->via.str.size == strlen(text) &&
           memcmp(value->via.str.ptr, text, value->via.str.size) == 0;
}

const Value *map_find(const Value *map, const char *key) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (value_is_text(&pair->key, key))
            return pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;
    }
    return NULL;
}

static const Value *typed(const Value *map, const char *key, unsigned types, const char *wanted,
                          Error *err) {
    const Value *value = key ? map_find(map, key) : map;
    if (value && (types >> value->type & 1))
        return value;
    if (value)
        error_set(err, "not %s", wanted);
    else
        error_set(err, "missing");
    fail_at(key, err);
    return NULL;
}

bool get_map(const Value *map, const char *key, const Value **value, Error *err) {
    *value = typed(map, key, 1 << MSGPACK_OBJECT_MAP, "a map", err);
    return *value;
}

bool get_array(const Value *map, const char *key, int min_count, int max_count, const Value **items,
               int *count, Error *err) {
    const Value *found = typed(map, key, 1 << MSGPACK_OBJECT_ARRAY, "an array", err);
    if (!found)
        return false;
    int size = (int)found->via.array.size;
    if (size != min_count && min_count == max_count)
        return FAIL_AT(key, err, "%d items, not %d", size, min_count);
    if (size < min_count || size > max_count)
        return FAIL_AT(key, err, "%d items, not %d to %d", size, min_count, max_count);
    *items = found->via.array.ptr;
    *count = size;
    return true;
}

bool get_bool(const Value *map, const char *key, bool *value, Error *err) {
    const Value *found = typed(map, key, 1 << MSGPACK_OBJECT_BOOLEAN, "true or false", err);
    if (found)
        *value = found->via.boolean;
    return found;
}

bool get_wide(const Value *map, const char *key, int64_t min, int64_t max, int64_t *value,
              Error *err) {
    const Value *found = typed(map, key, INTEGER, "an integer", err);
    if (!found)
        return false;
    if (found->type == MSGPACK_OBJECT_POSITIVE_INTEGER && found->via.u64 > INT64_MAX)
        return FAIL_AT(key, err, "too large");
    if (found->via.i64 < min || found->via.i64 > max)
        return FAIL_AT(key, err, "%" PRId64 " is not within %" PRId64 " to %" PRId64,
                       found->via.i64, min, max);
    *value = found->via.i64;
    return true;
}

bool get_int(const Value *map, const char *key, int min, int max, int *value, Error *err) {
    int64_t wide;
    if (!get_wide(map, key, min, max, &wide, err))
        return false;
    *value = (int)wide;
    return true;
}

bool get_real(const Value *map, const char *key, double min, double max, double *value,
              Error *err) {
    const Value *found = typed(map, key, NUMBER, "a number", err);
    if (!found)
        return false;
    double number = found->type == MSGPACK_OBJECT_POSITIVE_INTEGER   ? (double)found->via.u64
                    : found->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ? (double)found->via.i64
                                                                     : found->via.f64;
    if (!(number >= min && number <= max))
        return FAIL_AT(key, err, "%g is not within %g to %g", number, min, max);
    *value = number;
    return true;
}

static bool find_text(const Value *map, const char *key, msgpack_object_str *text, Error *err) {
    const Value *found = typed(map, key, TEXT, "text", err);
    if (!found)
        return false;
    *text = found->via.str.size ? found->via.str : (msgpack_object_str){0, ""};
    if (text->size > MAX_TEXT_BYTES)
        return FAIL_AT(key, err, "longer than the limit of %d bytes", MAX_TEXT_BYTES);
    return !memchr(text->ptr, 0, text->size) || FAIL_AT(key, err, "holds a NUL character");
}

bool get_text(const Value *map, const char *key, char **text, Error *err) {
    msgpack_object_str found;
    if (!find_text(map, key, &found, err))
        return false;
    *text = format_text(err, "%.*s", (int)found.size, found.ptr);
    return *text;
}

bool get_text_in(Document *document, const Value *map, const char *key, const char **text,
                 Error *err) {
    msgpack_object_str found;
    if (!find_text(map, key, &found, err))
        return false;
    char *copy = document_allocate(document, found.size + 1, 1, err);
    if (!copy)
        return false;
    copy[found.size] = '\0';
    *text = memcpy(copy, found.ptr, found.size);
    return true;
}

bool get_choice(const Value *map, const char *key, const char *choices, int *index, Error *err) {
    char *text;
    if (!get_text(map, key, &text, err))
        return false;
    bool ok = parse_choice(text, choices, index, err) || fail_at(key, err);
    free(text);
    return ok;
}

static bool add_new_name(const Value *item, Names *names, Error *err) {
    char *name;
    if (!get_text(item, NULL, &name, err))
        return false;
    bool ok = (*name || FAIL(err, "a name is empty")) &&
              (names_find(names, name) < 0 || FAIL(err, "\"%s\" comes twice", name)) &&
              names_add(names, name, err) >= 0;
    free(name);
    return ok;
}

bool get_names(const Value *map, const char *key, int max_count, Names *names, Error *err) {
    const Value *items;
    int count;
    if (!get_array(map, key, 0, max_count, &items, &count, err))
        return false;
    for (int i = 0; i < count; i++)
        if (!add_new_name(&items[i], names, err))
            return fail_at(key, err);
    return true;
}

bool get_bin(const Value *map, const char *key, const char **bytes, size_t *size, Error *err) {
    const Value *found = typed(map, key, 1 << MSGPACK_OBJECT_BIN, "a bin", err);
    if (!found)
        return false;
    *bytes = found->via.bin.ptr;
    *size = found->via.bin.size;
    return true;
}

// Bit 31 is set if the exponent is all ones.
static uint32_t exponent_carry(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return (bits & 0x7f800000) + 0x00800000;
}

bool floats_finite(const float *values, size_t count) {
    enum { BLOCK = 256 }; // a fixed trip count is vectorised at -O2
    uint32_t carries = 0;
    size_t at = 0;
    for (; at + BLOCK <= count; at += BLOCK)
        for (int i = 0; i < BLOCK; i++)
            carries |= exponent_carry(values + at + i);
    for (; at < count; at++)
        carries |= exponent_carry(values + at);
    return !(carries >> 31);
}

bool get_floats(const Value *map, const char *key, float *values, size_t count, Error *err) {
    const char *bytes;
    size_t size;
    if (!get_bin(map, key, &bytes, &size, err))
        return false;
    if (size != count * sizeof *values)
        return FAIL_AT(key, err, "%zu bytes, not the %zu of %zu float32", size,
                       count * sizeof *values, count);
    if (size)
        memcpy(values, bytes, size);
    return floats_finite(values, count) || FAIL_AT(key, err, "holds NaN or infinity");
}
