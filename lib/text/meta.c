#include "text/meta.h"

#include <limits.h>

#include "base/memory.h"
#include "post/numbers.h"
#include "stream/json.h"

static json_t *numbers_of(const float *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        char text[NUMBER_ROOM];
        *put_float(text, values[i]) = '\0';
        json_array_append_new(array, json_real(strtod(text, NULL)));
    }
    return array;
}

// Frees `packer`. `data`, unless NULL, replaces that key's value and is taken over.
static bool write_packed(FILE *out, Packer *packer, json_t *data, Error *err) {
    Document document = {0};
    char *line = NULL;
    if (packer_check(packer, err) && document_parse(&document, packer->bytes, packer->size, err)) {
        json_t *root = value_to_json(&document.root);
        if (data && json_object_get(root, "data"))
            json_object_set(root, "data", data);
        line = json_line(root, err);
        json_decref(root);
    }
    if (line)
        fprintf(out, "# %s\n", line);
    bool ok = line;
    free(line);
    json_decref(data);
    document_free(&document);
    packer_free(packer);
    return ok;
}

bool meta_write_header(FILE *out, const Header *header, Error *err) {
    Packer packer;
    packer_init(&packer);
    header_pack(&packer, header);
    return write_packed(out, &packer, NULL, err);
}

bool meta_write_record(FILE *out, const Record *record, int width, Error *err) {
    Record bare = *record;
    bare.frame_count = 0;
    Packer packer;
    packer_init(&packer);
    record_pack(&packer, &bare, width);
    json_t *data = record->type == RECORD_TAGS     ? numbers_of(record->values, width)
                   : record->type == RECORD_FRAMES ? json_integer(record->frame_count)
                                                   : NULL;
    return write_packed(out, &packer, data, err);
}

bool is_meta_line(const char *line) {
    return strncmp(line, "# {\"", 4) == 0;
}

// Turns the numbers of tags, or the count of frames, back into a bin.
static bool restore_data(json_t *root, int *frame_count, Error *err) {
    const char *type = json_string_value(json_object_get(root, "type"));
    json_t *data = json_object_get(root, "data");
    if (!type || (strcmp(type, "tags") != 0 && strcmp(type, "frames") != 0))
        return true;
    *frame_count = (int)MIN(json_integer_value(data), INT_MAX);
    size_t count = json_array_size(data);
    float *values = allocate(count, sizeof *values, err);
    bool ok = values;
    for (size_t i = 0; ok && i < count; i++) {
        values[i] = (float)json_number_value(json_array_get(data, i));
        ok = json_is_number(json_array_get(data, i)) || FAIL(err, "a tag is not a number");
    }
    Value bin = {MSGPACK_OBJECT_BIN, .via.bin = {count * sizeof *values, (const char *)values}};
    ok = ok && (json_object_set_new(root, "data", value_to_json(&bin)) == 0 ||
                FAIL(err, "out of memory"));
    free(values);
    return ok;
}

bool meta_parse(const char *line, Packer *packed, Document *document, int *frame_count,
                Error *err) {
    json_error_t problem;
    json_t *root = json_loads(line + 1, JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &problem);
    if (!root)
        return FAIL(err, "damaged JSON: %s", problem.text);
    *frame_count = 0;
    packed->size = 0;
    bool ok = restore_data(root, frame_count, err);
    pack_json(packed, root);
    json_decref(root);
    return ok && packer_check(packed, err) &&
           document_parse(document, packed->bytes, packed->size, err);
}
