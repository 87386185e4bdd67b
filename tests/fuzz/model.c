// The checksum is put right first, so that it does not hide the parser. A model that loads must
// save, and load again.
#include "fuzz.h"

#include <xxhash.h>

#include "modelfile/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error err;
    char *bytes = changeable_copy(data, size);
    XXH64_canonical_t sum;
    if (size >= sizeof sum) {
        XXH64_canonicalFromHash(&sum, XXH3_64bits(bytes, size - sizeof sum));
        memcpy(bytes + size - sizeof sum, &sum, sizeof sum);
    }
    Model *model = model_unpack(bytes, size, &err);
    free(bytes);
    require(model || !strstr(err.text, "checksum does not match"));
    if (model) {
        bytes = model_pack(model, &size, &err);
        require(bytes);
        model_free(model);
        model = model_unpack(bytes, size, &err);
        require(model);
        model_free(model);
        free(bytes);
    }
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    const uint8_t *tensors = memmem(data, size, "tensors", 7);
    size_t description = tensors ? (size_t)(tensors - data) : 0;
    return description && size <= max_size && seed % 4
               ? mutate_head(data, size, max_size, description)
               : LLVMFuzzerMutate(data, size, max_size);
}
