// The messages and tensors of an ONNX file.
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "import/dtype.h"
#include "import/onnx.h"

enum { MAX_DEPTH = 32, MAX_FIELDS = 1 << 21 };

typedef struct {
    const uint8_t *next, *end;
} Bytes;

static bool read_varint(Bytes *bytes, uint64_t *number) {
    *number = 0;
    for (int shift = 0; shift < 64 && bytes->next < bytes->end; shift += 7) {
        *number |= (uint64_t)(*bytes->next & 127) << shift;
        if (*bytes->next++ < 128)
            return true;
    }
    return false;
}

// protobuf-c recurses and allocates without limit, so the fields are counted before it sees them.
static bool check_message(Bytes bytes, const ProtobufCMessageDescriptor *type, int depth,
                          size_t *fields, Error *err) {
    if (depth > MAX_DEPTH)
        return FAIL(err, "its messages are nested more than %d deep", MAX_DEPTH);
    while (bytes.next < bytes.end) {
        uint64_t key, length = 0;
        if (++*fields > MAX_FIELDS)
            return FAIL(err, "it has more than %d fields", MAX_FIELDS);
        bool whole = read_varint(&bytes, &key);
        int wire_type = (int)(key & 7);
        if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
            whole = whole && read_varint(&bytes, &(uint64_t){0});
        else if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            whole = whole && read_varint(&bytes, &length);
        else
            length = wire_type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
        if (!whole || key > UINT32_MAX || length > (size_t)(bytes.end - bytes.next))
            return FAIL(err, "the ONNX file is cut short or damaged");
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(type, (unsigned)(key >> 3));
        Bytes inner = {bytes.next, bytes.next + length};
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE &&
            !check_message(inner, field->descriptor, depth + 1, fields, err))
            return false;
        bytes.next = inner.end;
    }
    return true;
}

Onnx__ModelProto *onnx_parse(const void *bytes, size_t size, Error *err) {
    Bytes whole = {bytes, (const uint8_t *)bytes + size};
    if (!check_message(whole, &onnx__model_proto__descriptor, 0, &(size_t){0}, err))
        return NULL;
    Onnx__ModelProto *model = onnx__model_proto__unpack(NULL, size, bytes);
    if (!model)
        error_set(err, "the ONNX file is damaged");
    return model;
}

#define ONNX_TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name

static bool stored_type(int64_t data_type, StoredType *type) {
    static const int pairs[][2] = {
        {ONNX_TYPE(FLOAT), STORED_F32},   {ONNX_TYPE(DOUBLE), STORED_F64},
        {ONNX_TYPE(FLOAT16), STORED_F16}, {ONNX_TYPE(BFLOAT16), STORED_BF16},
        {ONNX_TYPE(INT8), STORED_I8},     {ONNX_TYPE(UINT8), STORED_U8},
        {ONNX_TYPE(BOOL), STORED_U8},     {ONNX_TYPE(INT16), STORED_I16},
        {ONNX_TYPE(INT32), STORED_I32},   {ONNX_TYPE(INT64), STORED_I64}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == data_type) {
            *type = (StoredType)pairs[i][1];
            return true;
        }
    return false;
}

bool onnx_is_integer(int64_t data_type) {
    StoredType type = STORED_F32;
    return !stored_type(data_type, &type) || type >= STORED_I8;
}

static const char *external_entry(const Onnx__TensorProto *tensor, const char *key) {
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        const Onnx__StringStringEntryProto *entry = tensor->external_data[i];
        if (entry->key && entry->value && strcmp(entry->key, key) == 0)
            return entry->value;
    }
    return "";
}

// Only a regular file in the network's own folder, and no link, so that a network cannot copy
// the user's other files into a model. Returns a descriptor, or -1.
static int open_external(const Onnx__TensorProto *tensor, const char *path, off_t *size,
                         Error *err) {
    const char *name = external_entry(tensor, "location");
    name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    if (!path || strcmp(path, "-") == 0 || !*name || *name == '.' || strchr(name, '/')) {
        error_set(err, "its weights are in \"%s\", which is not a file beside it", name);
        return -1;
    }
    char *beside = format_text(err, "%.*s%s", (int)(path_base(path) - path), path, name);
    struct stat status;
    int fd = -1;
    if (beside && lstat(beside, &status) != 0)
        error_from_errno(err, "its weights");
    else if (beside && !S_ISREG(status.st_mode))
        error_set(err, "its weights must be a regular file, and not a link");
    else if (beside && (fd = input_open(beside, err)) >= 0)
        *size = status.st_size;
    if (beside && fd < 0)
        error_prefix(err, "%s", beside);
    free(beside);
    return fd;
}

static bool is_external(const Onnx__TensorProto *tensor) {
    return tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

size_t onnx_external_size(const Onnx__TensorProto *tensor, const char *path) {
    off_t size = 0;
    int fd = is_external(tensor) ? open_external(tensor, path, &size, &(Error){{0}}) : -1;
    if (fd >= 0)
        close(fd);
    unsigned long long length = strtoull(external_entry(tensor, "length"), NULL, 10);
    return length ? MIN(length, (size_t)size) : (size_t)size;
}

static bool read_external(const Onnx__TensorProto *tensor, const char *path, StoredType type,
                          size_t count, float *values, Error *err) {
    off_t size, offset = strtoll(external_entry(tensor, "offset"), NULL, 10);
    size_t length = count * stored_size(type);
    int fd = open_external(tensor, path, &size, err);
    if (fd < 0)
        return false;
    char *bytes = allocate(length, 1, err);
    bool ok = bytes;
    if (ok && pread(fd, bytes, length, offset) != (ssize_t)length)
        ok = FAIL(err, "%s is cut short", external_entry(tensor, "location"));
    if (ok)
        stored_to_floats(type, bytes, count, values);
    free(bytes);
    close(fd);
    return ok;
}

typedef struct {
    const void *bytes;
    size_t count, step;
} List;

// Types narrower than 32 bits are listed in the low bits of an int32 each.
static bool read_inline(const Onnx__TensorProto *tensor, StoredType type, size_t count,
                        float *values, Error *err) {
    List list = {tensor->int32_data, tensor->n_int32_data, sizeof(int32_t)};
    const size_t size = stored_size(type);
    if (tensor->has_raw_data)
        list = (List){tensor->raw_data.data, tensor->raw_data.len / size, size};
    else if (type == STORED_F32)
        list = (List){tensor->float_data, tensor->n_float_data, size};
    else if (type == STORED_F64)
        list = (List){tensor->double_data, tensor->n_double_data, size};
    else if (type == STORED_I64)
        list = (List){tensor->int64_data, tensor->n_int64_data, size};
    if (list.count != count)
        return FAIL(err, "it holds %zu values where its shape has %zu", list.count, count);
    for (size_t i = 0; i < count; i++)
        stored_to_floats(type, (const char *)list.bytes + i * list.step, 1, values + i);
    return true;
}

const Array *onnx_tensor(Graph *graph, const Onnx__TensorProto *tensor, const char *path) {
    StoredType type;
    if (!stored_type(tensor->data_type, &type))
        return REFUSE(graph, "ONNX data type %d is not supported", tensor->data_type);
    if (tensor->n_dims > MAX_RANK)
        return REFUSE(graph, "a tensor has more than %d axes", MAX_RANK);
    Shape shape = {.rank = (int)tensor->n_dims};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = (int)MIN(MAX(tensor->dims[axis], -1), INT32_MAX);
    float *data;
    Array *value = constant_new(graph, &shape, MAX_MODEL_VALUES, &data);
    if (!value)
        return NULL;
    value->integer = onnx_is_integer(tensor->data_type);
    size_t count = shape_size(&shape);
    bool ok = is_external(tensor) ? read_external(tensor, path, type, count, data, graph->err)
                                  : read_inline(tensor, type, count, data, graph->err);
    return ok ? value : NULL;
}
