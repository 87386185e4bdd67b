// A model's description as JSON, by way of its msgpack form.
#include <jansson.h>

#include "base/memory.h"
#include "modelfile/description.h"

static json_t *value_as_json(const Value *value);

static json_t *container_as_json(const Value *value) {
    bool is_map = value->type == MSGPACK_OBJECT_MAP;
    json_t *container = is_map ? json_object() : json_array();
    int status = 0;
    for (uint32_t i = 0; !is_map && i < value->via.array.size; i++)
        status |= json_array_append_new(container, value_as_json(&value->via.array.ptr[i]));
    for (uint32_t i = 0; is_map && i < value->via.map.size; i++) {
        const msgpack_object_kv *pair = &value->via.map.ptr[i];
        status |= json_object_setn_new(container, pair->key.via.str.ptr, pair->key.via.str.size,
                                       value_as_json(&pair->val));
    }
    if (status == 0)
        return container;
    json_decref(container);
    return NULL;
}

static json_t *value_as_json(const Value *value) {
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(value->via.i64);
    case MSGPACK_OBJECT_FLOAT64:
        return json_real(value->via.f64);
    case MSGPACK_OBJECT_STR:
        return json_stringn(value->via.str.size ? value->via.str.ptr : "", value->via.str.size);
    case MSGPACK_OBJECT_ARRAY:
    case MSGPACK_OBJECT_MAP:
        return container_as_json(value);
    default:
        return NULL;
    }
}

static void pack_json(Packer *packer, json_t *value) {
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_object(value)) {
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
        pack_text(packer, NULL, json_string_value(value));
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

char *model_to_json(const Model *model, Error *err) {
    Packer packer;
    packer_init(&packer);
    description_pack(&packer, model, 0);
    Document document = {0};
    char *text = NULL;
    if (packer_check(&packer, err) && document_parse(&document, packer.bytes, packer.size, err)) {
        json_t *root = value_as_json(&document.root);
        if (!(text = json_dumps(root, 0)))
            error_set(err, "JSON needs the names and the recipe in UTF-8");
        json_decref(root);
    }
    document_free(&document);
    packer_free(&packer);
    return text;
}

Model *model_from_json(const char *text, Error *err) {
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root) {
        error_set(err, "damaged description: %s", problem.text);
        return NULL;
    }
    Packer packer;
    packer_init(&packer);
    pack_json(&packer, root);
    json_decref(root);
    Document document = {0};
    bool parsed =
        packer_check(&packer, err) && document_parse(&document, packer.bytes, packer.size, err);
    Model *model = parsed ? description_unpack(&document.root, err) : NULL;
    document_free(&document);
    packer_free(&packer);
    return model;
}
