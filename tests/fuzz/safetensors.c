#include "fuzz.h"

#include "import/exchange.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error err;
    Model *model = model_import(data, size, &(ImportOptions){0}, &err);
    if (model) {
        char *bytes = model_pack(model, &size, &err);
        require(bytes);
        free(bytes);
    }
    model_free(model);
    return 0;
}

// Mostly changes the JSON table, and keeps its stated length true.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    uint64_t length = 0;
    if (size > sizeof length)
        memcpy(&length, data, sizeof length);
    if (!length || length > size - sizeof length || size > max_size || seed % 4 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t new_size = sizeof length + mutate_head(data + sizeof length, size - sizeof length,
                                                  max_size - sizeof length, length);
    length += new_size - size;
    memcpy(data, &length, sizeof length);
    return new_size;
}
