// The fuzzers of ONNX and TFLite differ only in the files that they pass on.
#pragma once

#include "fuzz.h"

#include "audio/presets.h"
#include "import/import.h"

static inline int import_as(NetworkFormat format, const uint8_t *data, size_t size) {
    if (network_format(data, size) != format)
        return -1;
    Error err;
    NetworkOptions options = {.front_end = frontend_preset(PRESET_GPVAD)};
    options.front_end.bands = 8;  // as the seeds have
    options.front_end.hop = 8192; // for short windows
    Model *model = network_import(data, size, &options, &(bool){0}, &err);
    if (model) {
        char *bytes = model_pack(model, &size, &err);
        Model *read = bytes ? model_unpack(bytes, size, &err) : NULL;
        require(read);
        model_free(read);
        free(bytes);
    }
    model_free(model);
    return 0;
}
