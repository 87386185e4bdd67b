#include "stream/json.h"

#include "base/memory.h"

static const char ESCAPE[] = "$msgpack";

static json_t *escaped(const Value *value) {
    Packer packer;
    packer_init(&packer);
    msgpack_pack_object(&packer.raw, *value);
    char *hex = packer.failed ? NULL : malloc(2 * packer.size + 1);
    for (size_t i = 0; hex && i < packer.size; i++)
        sprintf(hex + 2 * i, "%02x", (unsigned char)packer.bytes[i]);
    json_t *object = hex ? json_pack("{s:s%}", ESCAPE, hex, 2 * packer.size) : NULL;
    free(hex);
    packer_free(&packer);
    return object;
}

static json_t *container_to_json(const Value *value) {
    bool is_map = value->type == MSGPACK_OBJECT_MAP, ok = true;
    json_t *container = is_map ? json_object() : json_array();
    for (uint32_t i = 0; ok && !is_map && i < value->via.array.size; i++)
        ok = json_array_append_new(container, value_to_json(&value->via.array.ptr[i])) == 0;
    for (uint32_t i = 0; ok && is_map && i < value->via.map.size; i++) {
        const msgpack_object_kv *pair = &value->via.map.ptr[i];
        char *key = NULL;
        ok = pair->key.type == MSGPACK_OBJECT_STR &&
             get_text(&pair->key, NULL, &key, &(Error){0}) && strcmp(key, ESCAPE) != 0 &&
             !json_object_get(container, key) &&
             json_object_set_new(container, key, value_to_json(&pair->val)) == 0;
        free(key);
    }
    if (ok)
        return container;
    json_decref(container);
    return NULL;
}

static json_t *plain_json(const Value *value) {
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        return json_null();
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return value->via.u64 <= INT64_MAX ? json_integer(value->via.i64) : NULL;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(value->via.i64);
    case MSGPACK_OBJECT_FLOAT64:
        return json_real(value->via.f64);
    case MSGPACK_OBJECT_STR:
        return json_stringn(value->via.str.size ? value->via.str.ptr : "", value->via.str.size);
    case MSGPACK_OBJECT_ARRAY:
    case MSGPACK_OBJECT_MAP:
        return container_to_json(value);
    default:
        return NULL;
    }
}

json_t *value_to_json(const Value *value) {
    json_t *plain = plain_json(value);
    return plain ? plain : escaped(value);
}

// Whatever parses the result finds out if the bytes are no msgpack value.
static void pack_hex(Packer *packer, const char *hex) {
    for (; hex[0] && hex[1]; hex += 2)
        pack_verbatim(packer, &(char){(char)strtol((char[]){hex[0], hex[1], 0}, NULL, 16)}, 1);
}

void pack_json(Packer *packer, json_t *value) {
    const char *key, *hex = json_string_value(json_object_get(value, ESCAPE));
    size_t index;
    json_t *item;
    if (hex) {
        pack_hex(packer, hex);
    } else if (json_is_object(value)) {
        pack_map(packer, NULL, json_object_size(value));
        json_object_foreach(value, key, item) {
            pack_text(packer, NULL, key);
            pack_json(packer, item);
        }
    } else if (json_is_array(value)) {
        pack_array(packer, NULL, json_array_size(value));
        json_array_foreach(value, index, item) {
            pack_json(packer, item);
        }
    } else if (json_is_string(value)) {
        msgpack_pack_str(&packer->raw, json_string_length(value));
        pack_verbatim(packer, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        pack_int(packer, NULL, json_integer_value(value));
    } else if (json_is_real(value)) {
        pack_real(packer, NULL, json_real_value(value));
    } else if (json_is_boolean(value)) {
        pack_bool(packer, NULL, json_is_true(value));
    } else {
        msgpack_pack_nil(&packer->raw);
    }
}

char *json_line(json_t *value, Error *err) {
    char *text = json_dumps(value, JSON_REAL_PRECISION(15));
    json_t *again = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    if (!json_equal(again, value)) {
        free(text);
        text = json_dumps(value, 0);
    }
    json_decref(again);
    if (!text)
        error_set(err, "out of memory");
    return text;
}
