// The safetensors container: a length, a JSON table of tensors, and their bytes.
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "modelfile/model.h"

enum { TENSOR_NAME_SIZE = 3 * NODE_NAME_SIZE };

// A parsed file. It borrows the file's bytes.
typedef struct {
    json_t *table;    // by tensor name
    json_t *metadata; // strings by key; may be NULL
    const unsigned char *data;
    size_t size;
} Safetensors;

bool safetensors_open(Safetensors *file, const void *bytes, size_t size, Error *err);
void safetensors_close(Safetensors *file);

// The size of a tensor's first dimension, or -1 if there is no such tensor.
int safetensors_rows(const Safetensors *file, const char *name);
// Converts a tensor to floats. It must have the shape of `wanted`, and finite values.
bool safetensors_read(const Safetensors *file, const char *name, const Tensor *wanted,
                      float *values, Error *err);

// A tensor to be written: float32 values, or one int64.
typedef struct {
    char name[TENSOR_NAME_SIZE];
    const Tensor *tensor; // NULL for the integer
    const void *values;
} NamedTensor;

bool safetensors_write(FILE *out, const NamedTensor *tensors, int count, json_t *metadata,
                       Error *err);
