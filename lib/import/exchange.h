// Models to and from safetensors files, under the DCASE baseline's tensor names where they apply.
#pragma once

#include <stdio.h>

#include "modelfile/model.h"

typedef struct {
    const char *prefix;   // what stands before each tensor's name; NULL finds it
    const Names *classes; // NULL keeps the file's, else takes DESED's ten, else numbers them
} ImportOptions;

// Reads a file that model_export wrote, or a state_dict of the baseline's PyTorch code.
Model *model_import(const void *bytes, size_t size, const ImportOptions *options, Error *err);
// Write errors are left on `out`.
bool model_export(const Model *model, FILE *out, Error *err);
