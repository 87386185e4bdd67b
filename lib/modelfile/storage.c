// The model file: the description, the tensors, and a checksum of all that comes before it.
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_roles.h"
#include "base/memory.h"
#include "kernel/scan.h"
#include "modelfile/blocks.h"
#include "modelfile/calibration.h"
#include "modelfile/description.h"
#include "modelfile/graph.h"

#ifndef MAP_POPULATE
#define MAP_POPULATE 0
#endif

// The magic lies within the first MAGIC_REACH bytes, however wide the map's head is.
enum { MAGIC_REACH = 32, CHECKSUM_BYTES = 8, DATA_ALIGNMENT = 64 };

typedef struct {
    unsigned char bytes[CHECKSUM_BYTES]; // big-endian
} Checksum;

static Checksum checksum(const char *bytes, size_t size) {
    const uint64_t hash = KERNELS(scan_kernels)->hash(bytes, size, 0);
    Checksum sum;
    for (int i = 0; i < CHECKSUM_BYTES; i++)
        sum.bytes[i] = (unsigned char)(hash >> 8 * (CHECKSUM_BYTES - 1 - i));
    return sum;
}

// A trial without the values tells how much padding puts them on a cache line of the file.
static void pack_aligned(Packer *packer, const float *values, size_t count) {
    static const char zeros[DATA_ALIGNMENT];
    const size_t start = packer->size;
    pack_bin(packer, "padding", zeros, 0);
    pack_floats(packer, "data", NULL, count);
    const size_t missing = -packer->size % DATA_ALIGNMENT;
    packer->size = start;
    pack_bin(packer, "padding", zeros, missing);
    pack_floats(packer, "data", values, count);
}

static void pack_tensors(Packer *packer, const Model *model) {
    size_t count = 0;
    for (TensorCursor at = {0}; model_next_tensor(model, &at);)
        count++;
    pack_map(packer, "tensors", count);
    for (TensorCursor at = {0}; model_next_tensor(model, &at);) {
        pack_map(packer, at.name, 3);
        pack_array(packer, "shape", at.tensor->rank);
        for (int axis = 0; axis < at.tensor->rank; axis++)
            pack_int(packer, NULL, at.tensor->shape[axis]);
        pack_aligned(packer, at.values, at.tensor->size);
    }
}

char *model_pack(const Model *model, size_t *size, Error *err) {
    if (!model_check_values(model, err))
        return NULL;
    Packer packer;
    packer_init(&packer);
    description_pack(&packer, model, 2);
    pack_tensors(&packer, model);
    pack_bin(&packer, "checksum", NULL, CHECKSUM_BYTES);
    Checksum sum = checksum(packer.bytes, packer.size);
    pack_verbatim(&packer, &sum, CHECKSUM_BYTES);
    if (!packer_check(&packer, err))
        packer_free(&packer);
    *size = packer.size;
    return packer.bytes;
}

static bool check_shape(const Value *map, const Tensor *tensor, Error *err) {
    const Value *shape;
    int rank;
    if (!get_map(map, NULL, &map, err) ||
        !get_array(map, "shape", tensor->rank, tensor->rank, &shape, &rank, err))
        return false;
    for (int axis = 0; axis < rank; axis++) {
        int length;
        if (!get_int(&shape[axis], NULL, 0, INT32_MAX, &length, err))
            return FAIL_IN(err, "shape");
        if (length != tensor->shape[axis])
            return FAIL(err, "wrong shape: axis %d is %d long and should be %d", axis, length,
                        tensor->shape[axis]);
    }
    return true;
}

// Version 1 names a tensor by its block.
static const Value *find_tensor(const Value *map, const Model *model, const TensorCursor *at) {
    const Value *found = map_find(map, at->name);
    if (found)
        return found;
    BlockTensorName old = block_tensor_name(model, at->node, at->slot);
    char name[sizeof old];
    snprintf(name, sizeof name, "%s.%s", old.block, old.tensor);
    return map_find(map, name);
}

static bool copy_tensors(const Value *map, Model *model, Error *err) {
    if (!model_lay_out(model, err) || !get_map(map, "tensors", &map, err))
        return false;
    for (TensorCursor at = {0}; model_next_tensor(model, &at);) {
        const Value *entry = find_tensor(map, model, &at);
        if (!check_shape(entry, at.tensor, err) ||
            !get_floats(entry, "data", at.values, at.tensor->size, err))
            return FAIL_IN(err, "tensor %s", at.name);
    }
    return true;
}

// Leaves the tensors in the mapped file. False if one is not aligned there, or on any fault, which
// copy_tensors then meets too, and names.
static bool borrow_tensors(const Value *map, Model *model, char *file, size_t size) {
    Error ignored;
    bool ok = model_check(model, &ignored) && get_map(map, "tensors", &map, &ignored);
    for (TensorCursor at = {0}; ok && model_next_tensor(model, &at);) {
        const Value *entry = find_tensor(map, model, &at);
        const char *data;
        size_t bytes;
        ok = check_shape(entry, at.tensor, &ignored) &&
             get_bin(entry, "data", &data, &bytes, &ignored) &&
             bytes == at.tensor->size * sizeof(float) && (data - file) % sizeof(float) == 0 &&
             KERNELS(scan_kernels)->all_finite((const float *)data, at.tensor->size);
        if (ok)
            model->nodes[at.node].tensors[at.slot].offset = (data - file) / sizeof(float);
    }
    for (TensorCursor at = {0}; !ok && model_next_tensor(model, &at);)
        model->nodes[at.node].tensors[at.slot].offset = UNPLACED;
    if (ok) {
        model->values = (float *)file;
        model->mapped_bytes = size;
    }
    return ok;
}

static bool parse_checked(Document *document, const char *bytes, size_t size, Error *err) {
    size_t head = MIN(size, MAGIC_REACH);
    if (!memmem(bytes, head, MODEL_MAGIC, strlen(MODEL_MAGIC)))
        return FAIL(err, "not a sedpipe model%s",
                    head > 9 && memcmp(bytes + 8, "{\"", 2) == 0
                        ? "; crnn-model import converts safetensors"
                        : "; crnn-model import converts ONNX and TFLite files");
    if (!document_parse(document, bytes, size, err))
        return FAIL_IN(err, "damaged model");
    Checksum sum = checksum(bytes, size - CHECKSUM_BYTES);
    return memcmp(&sum, bytes + size - CHECKSUM_BYTES, CHECKSUM_BYTES) == 0 ||
           FAIL(err, "damaged model: its checksum does not match");
}

// `mapping` is NULL, or `bytes` as a mapped file. It is unmapped here unless the model keeps it.
static Model *unpack(const char *bytes, size_t size, char *mapping, bool may_keep, Error *err) {
    Document document = {0};
    Model *model =
        parse_checked(&document, bytes, size, err) ? description_unpack(&document.root, err) : NULL;
    const bool borrowed =
        model && mapping && may_keep && borrow_tensors(&document.root, model, mapping, size);
    const bool ok = model && (borrowed || copy_tensors(&document.root, model, err)) &&
                    model_check_variances(model, err);
    document_free(&document);
    if (mapping && !borrowed)
        munmap(mapping, size);
    if (!ok) {
        model_free(model);
        return NULL;
    }
    if (!calibration_holds(model))
        calibration_drop(model);
    return model;
}

Model *model_unpack(const char *bytes, size_t size, Error *err) {
    return unpack(bytes, size, NULL, false, err);
}

// Mapping spares a short run the page faults of a copy. NULL for a pipe, or on any failure.
static char *map_file(const char *path, size_t *size) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size > MAX_MODEL_BYTES)
        return NULL;
    Error ignored; // reading the file instead meets the same error
    int fd = input_open(path, &ignored);
    if (fd < 0)
        return NULL;
    char *bytes = MAP_FAILED;
    if (fstat(fd, &info) == 0)
        bytes = mmap(NULL, *size = info.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    close(fd);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static Model *load(const char *name, bool may_keep, Error *err) {
    char *path = model_locate(name, err);
    if (!path)
        return NULL;
    size_t size;
    char *mapped = map_file(path, &size);
    char *bytes = mapped ? mapped : file_read(path, MAX_MODEL_BYTES, &size, err);
    Model *model = bytes ? unpack(bytes, size, mapped, may_keep, err) : NULL;
    if (bytes && !model)
        error_prefix(err, "%s", path);
    if (!mapped)
        free(bytes);
    free(path);
    return model;
}

Model *model_load(const char *name, Error *err) {
    return load(name, false, err);
}

Model *model_map(const char *name, Error *err) {
    return load(name, true, err);
}

bool model_save(const Model *model, const char *path, Error *err) {
    size_t size;
    char *bytes = model_pack(model, &size, err);
    if (!bytes)
        return FAIL_IN(err, "%s", path);
    OutputFile file;
    bool ok = output_open(&file, path, err);
    if (ok) {
        fwrite(bytes, 1, size, file.stream);
        ok = output_commit(&file, err);
    }
    free(bytes);
    return ok;
}
