// What the parts of the ONNX reader share.
#pragma once

#include <onnx.pb-c.h>

#include "import/network.h"

// Parses within limits of nesting and memory. Free the result with
// onnx__model_proto__free_unpacked.
Onnx__ModelProto *onnx_parse(const void *bytes, size_t size, Error *err);
// A tensor as a constant. Its values may lie in a file beside `path`, if that is not NULL.
const Array *onnx_tensor(Graph *graph, const Onnx__TensorProto *tensor, const char *path);
// The bytes that a tensor takes from such a file, or 0.
size_t onnx_external_size(const Onnx__TensorProto *tensor, const char *path);
// Whether an ONNX data type is an integer or a truth value.
bool onnx_is_integer(int64_t data_type);

enum { MAX_OP_OPERANDS = 64 };

// One node of the file, being applied.
typedef struct {
    Graph *graph;
    const Onnx__NodeProto *node;
    int opset;
    const char *path;
    int variant;                      // from the op's row
    const Array *in[MAX_OP_OPERANDS]; // NULL for those left out
    int in_count;
    const Array *out[MAX_OP_OPERANDS]; // from 1 on; the first output is returned
} OnnxCall;

typedef struct {
    const char *name;
    const Array *(*apply)(OnnxCall *call);
    int min_inputs, variant;
} OnnxOp;

// Each ends with {0}.
extern const OnnxOp ONNX_SHAPE_OPS[], ONNX_MATH_OPS[], ONNX_LAYER_OPS[];

const Onnx__AttributeProto *onnx_attribute(const OnnxCall *call, const char *name);
// Integers are clamped to +-2^30.
int onnx_int(const OnnxCall *call, const char *name, int fallback);
double onnx_real(const OnnxCall *call, const char *name, double fallback);
// Whether a text attribute, which is `fallback` if it is left out, equals `text`.
bool onnx_text_is(const OnnxCall *call, const char *name, const char *fallback, const char *text);
// Many ops took as an attribute what later versions take as an input. These read either; `input`
// may be -1. What is in neither place is an empty list, or leaves *number as it is.
bool onnx_list(const OnnxCall *call, const char *name, int input, Integers *list);
bool onnx_number(const OnnxCall *call, const char *name, int input, float *number);
