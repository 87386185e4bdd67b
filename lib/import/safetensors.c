#include "import/safetensors.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "import/dtype.h"

#define METADATA_KEY "__metadata__"
#define TYPE_CHOICES "F32|F64|F16|BF16|I64"
static const StoredType TYPES[] = {STORED_F32, STORED_F64, STORED_F16, STORED_BF16, STORED_I64};

enum { LENGTH_BYTES = 8, MAX_TABLE_BYTES = 16 << 20 };

bool safetensors_open(Safetensors *file, const void *bytes, size_t size, Error *err) {
    *file = (Safetensors){0};
    const unsigned char *start = bytes;
    if (size > 4 && memcmp(start, "PK\3\4", 4) == 0)
        return FAIL(err, "a PyTorch checkpoint, not safetensors; crnn-model(1) shows the way");
    if (size <= LENGTH_BYTES || start[LENGTH_BYTES] != '{')
        return FAIL(err, "not a safetensors file");
    uint64_t length;
    memcpy(&length, start, LENGTH_BYTES);
    if (length > MAX_TABLE_BYTES)
        return FAIL(err, "its table of tensors is over the limit of %d MB", MAX_TABLE_BYTES >> 20);
    if (length > size - LENGTH_BYTES)
        return FAIL(err, "cut short in its table of tensors");
    json_error_t problem;
    file->table =
        json_loadb((const char *)start + LENGTH_BYTES, length, JSON_REJECT_DUPLICATES, &problem);
    if (!file->table)
        return FAIL(err, "damaged table of tensors: %s", problem.text);
    file->metadata = json_incref(json_object_get(file->table, METADATA_KEY));
    json_object_del(file->table, METADATA_KEY);
    file->data = start + LENGTH_BYTES + length;
    file->size = size - LENGTH_BYTES - length;
    return true;
}

void safetensors_close(Safetensors *file) {
    json_decref(file->table);
    json_decref(file->metadata);
    *file = (Safetensors){0};
}

int safetensors_rows(const Safetensors *file, const char *name) {
    json_t *entry = json_object_get(file->table, name);
    json_int_t rows = json_integer_value(json_array_get(json_object_get(entry, "shape"), 0));
    return entry ? (int)MAX(0, MIN(rows, INT_MAX)) : -1;
}

static json_t *shape_as_json(const Tensor *tensor) {
    json_t *shape = json_array();
    for (int axis = 0; tensor && axis < tensor->rank; axis++)
        json_array_append_new(shape, json_integer(tensor->shape[axis]));
    return shape;
}

static bool check_shape(json_t *shape, const Tensor *wanted, Error *err) {
    json_t *expected = shape_as_json(wanted);
    bool equal = json_equal(shape, expected);
    if (!equal) {
        char has[64] = "", needs[64] = "";
        json_dumpb(shape, has, sizeof has - 1, 0);
        json_dumpb(expected, needs, sizeof needs - 1, 0);
        error_set(err, "its shape is %s and should be %s", has, needs);
    }
    json_decref(expected);
    return equal;
}

static bool read_entry(const Safetensors *file, json_t *entry, const Tensor *wanted, float *values,
                       Error *err) {
    const char *type_name;
    json_t *shape;
    json_int_t begin, end;
    int type;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type_name, "shape", &shape,
                    "data_offsets", &begin, &end) != 0)
        return FAIL(err, "it lacks a dtype, a shape or data_offsets");
    if (!parse_choice(type_name, TYPE_CHOICES, &type, err) || !check_shape(shape, wanted, err))
        return false;
    if (begin < 0 || end < begin ||
        (uint64_t)(end - begin) != wanted->size * stored_size(TYPES[type]))
        return FAIL(err, "its data_offsets do not fit its shape");
    if ((uint64_t)end > file->size)
        return FAIL(err, "the file is cut short");
    stored_to_floats(TYPES[type], file->data + begin, wanted->size, values);
    for (size_t i = 0; i < wanted->size; i++)
        if (!isfinite(values[i]))
            return FAIL(err, "it holds NaN or infinity");
    return true;
}

bool safetensors_read(const Safetensors *file, const char *name, const Tensor *wanted,
                      float *values, Error *err) {
    json_t *entry = json_object_get(file->table, name);
    if (!entry)
        return FAIL(err, "tensor %s is missing", name);
    return read_entry(file, entry, wanted, values, err) || FAIL_IN(err, "tensor %s", name);
}

static size_t bytes_of(const NamedTensor *named) {
    return named->tensor ? named->tensor->size * sizeof(float) : sizeof(int64_t);
}

static char *table_text(const NamedTensor *tensors, int count, json_t *metadata) {
    json_t *table = json_pack("{s:O}", METADATA_KEY, metadata);
    json_int_t offset = 0;
    bool ok = table;
    for (int i = 0; ok && i < count; i++) {
        json_int_t end = offset + (json_int_t)bytes_of(&tensors[i]);
        json_t *entry =
            json_pack("{s:s, s:o, s:[II]}", "dtype", tensors[i].tensor ? "F32" : "I64", "shape",
                      shape_as_json(tensors[i].tensor), "data_offsets", offset, end);
        ok = json_object_set_new(table, tensors[i].name, entry) == 0;
        offset = end;
    }
    char *text = ok ? json_dumps(table, JSON_COMPACT) : NULL;
    json_decref(table);
    return text;
}

bool safetensors_write(FILE *out, const NamedTensor *tensors, int count, json_t *metadata,
                       Error *err) {
    char *table = table_text(tensors, count, metadata);
    if (!table)
        return FAIL(err, "out of memory");
    uint64_t length = ROUND_UP(strlen(table), LENGTH_BYTES); // spaces align the data
    fwrite(&length, LENGTH_BYTES, 1, out);
    fprintf(out, "%-*s", (int)length, table);
    free(table);
    for (int i = 0; i < count; i++)
        fwrite(tensors[i].values, bytes_of(&tensors[i]), 1, out);
    return true;
}
