#include "import/request.h"

#include <string.h>

#include "audio/presets.h"
#include "base/file.h"
#include "base/memory.h"
#include "import/exchange.h"
#include "modelfile/architectures.h"

int first_import_option(const Command *command) {
    int index = 0;
    while (strcmp(command->options[index].name, "prefix") != 0)
        index++;
    return index;
}

static bool check_options(const Command *command, NetworkFormat format, Error *err) {
    if (format == FORMAT_UNKNOWN)
        return FAIL(err, "not a safetensors, ONNX or TFLite file");
    if (format != FORMAT_SAFETENSORS) {
        if (command_has(command, "prefix"))
            return FAIL(err, "--prefix is for safetensors files");
        return command_has(command, "preset") ||
               FAIL(err, "the file does not say which front end it was trained on; give -p");
    }
    for (int i = 0, last_own = first_import_option(command); command->options[i].name; i++)
        if (command->given[i] && (i > last_own || strcmp(command->options[i].name, "preset") == 0))
            return FAIL(err, "--%s is for ONNX and TFLite files", command->options[i].name);
    return true;
}

static Model *import_network(const char *bytes, size_t size, NetworkOptions options,
                             const ImportRequest *request, const Command *command, int preset,
                             Error *err) {
    bool added_sigmoid;
    options.front_end = frontend_preset(preset);
    if (!frontend_apply_options(&options.front_end, &request->front_end, command, err))
        return NULL;
    Model *model = network_import(bytes, size, &options, &added_sigmoid, err);
    if (model && added_sigmoid)
        report("%s: it gives logits, so a sigmoid is applied; --score-type can change that",
               options.path);
    if (model && options.front_end.logarithm == LOGARITHM_DB && !command_has(command, "scaling"))
        report("%s: it gets unscaled decibels; DCASE's networks need --scaling", options.path);
    return model;
}

Model *import_file(const char *path, const ImportRequest *request, const Command *command,
                   int preset, const Names *classes, Error *err) {
    size_t size;
    char *bytes = file_read(path, MAX_MODEL_BYTES, &size, err);
    if (!bytes)
        return NULL;
    NetworkOptions options = request->network;
    options.path = path;
    options.classes = classes->count ? classes : NULL;
    NetworkFormat format = network_format(bytes, size);
    Model *model = NULL;
    if (check_options(command, format, err))
        model =
            format == FORMAT_SAFETENSORS
                ? model_import(bytes, size, &(ImportOptions){request->prefix, options.classes}, err)
                : import_network(bytes, size, options, request, command, preset, err);
    free(bytes);
    if (!model)
        error_prefix(err, "%s", path);
    else if (!options.classes && strcmp(model->classes.items[0], NUMBERED_CLASS "1") == 0)
        report("%s: its classes are numbered; --classes or --class-file gives them names", path);
    return model;
}
