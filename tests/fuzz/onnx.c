#include "network.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return import_as(FORMAT_ONNX, data, size);
}
