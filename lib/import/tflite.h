// What the parts of the TFLite reader share.
#pragma once

#include "import/flatbuffer.h"
#include "import/network.h"

// One operator of the file, being applied.
typedef struct {
    Graph *graph;
    FlatTable options;
    int variant;                 // from the op's row
    const Array *in[MAX_INPUTS]; // NULL for those left out
    int in_count, out_count;
    const Array *out[MAX_INPUTS]; // from 1 on; the first output is returned
} TfliteCall;

enum { NO_ACTIVATION = -1 };

typedef struct {
    const char *name;
    const Array *(*apply)(TfliteCall *call);
    int min_inputs, variant;
    int activation_field; // of its options, or NO_ACTIVATION
} TfliteOp;

// The name of a builtin operator, or "" if it is newer than we are. `name` has 48 bytes.
void tflite_op_name(int64_t code, char *name);
// NULL if it is not supported.
const TfliteOp *tflite_find_op(const char *name);
// Applies a fused activation function; 0 is none.
const Array *tflite_activate(Graph *graph, const Array *x, int function);
// A vector of int32.
bool tflite_list(FlatVector vector, Integers *list, Error *err);
