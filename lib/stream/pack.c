#include "stream/pack.h"

#include "base/memory.h"
#include "base/parse.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "floats are stored as they lie in memory");

void pack_verbatim(Packer *packer, const void *bytes, size_t size) {
    Error ignored;
    if (!size || packer->failed)
        return;
    if (!RESERVE(packer->bytes, packer->capacity, packer->size + size, &ignored)) {
        packer->failed = true;
        return;
    }
    memcpy(packer->bytes + packer->size, bytes, size);
    packer->size += size;
}

static int append(void *packer, const char *bytes, size_t size) {
    pack_verbatim(packer, bytes, size);
    return 0;
}

void packer_init(Packer *packer) {
    *packer = (Packer){0};
    msgpack_packer_init(&packer->raw, packer, append);
}

bool packer_check(const Packer *packer, Error *err) {
    return !packer->failed || FAIL(err, "out of memory");
}

void packer_free(Packer *packer) {
    free(packer->bytes);
    packer_init(packer);
}

static void put_text(Packer *packer, const char *text) {
    msgpack_pack_str(&packer->raw, strlen(text));
    pack_verbatim(packer, text, strlen(text));
}

static msgpack_packer *after_key(Packer *packer, const char *key) {
    if (key)
        put_text(packer, key);
    return &packer->raw;
}

void pack_map(Packer *packer, const char *key, size_t pair_count) {
    msgpack_pack_map(after_key(packer, key), pair_count);
}

void pack_array(Packer *packer, const char *key, size_t count) {
    msgpack_pack_array(after_key(packer, key), count);
}

void pack_bool(Packer *packer, const char *key, bool value) {
    (value ? msgpack_pack_true : msgpack_pack_false)(after_key(packer, key));
}

void pack_int(Packer *packer, const char *key, int64_t value) {
    msgpack_pack_int64(after_key(packer, key), value);
}

void pack_real(Packer *packer, const char *key, double value) {
    msgpack_pack_double(after_key(packer, key), value);
}

void pack_text(Packer *packer, const char *key, const char *text) {
    after_key(packer, key);
    put_text(packer, text);
}

void pack_choice(Packer *packer, const char *key, const char *choices, int index) {
    pack_text(packer, key, choice_name(choices, index).text);
}

void pack_texts(Packer *packer, const char *key, const char *const *texts, int count) {
    pack_array(packer, key, count);
    for (int i = 0; i < count; i++)
        put_text(packer, texts[i]);
}

void pack_names(Packer *packer, const char *key, const Names *names) {
    pack_texts(packer, key, (const char *const *)names->items, names->count);
}

void pack_bin(Packer *packer, const char *key, const void *bytes, size_t size) {
    msgpack_pack_bin(after_key(packer, key), size);
    if (bytes)
        pack_verbatim(packer, bytes, size);
}

void pack_floats(Packer *packer, const char *key, const float *values, size_t count) {
    pack_bin(packer, key, values, count * sizeof *values);
}
