// Walks the first subgraph of a TFLite file. Quantised weights become floats, and activations are
// not rounded.
#include "import/tflite.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "import/dtype.h"

// The fields of the schema's tables.
enum { MODEL_OPERATOR_CODES = 1, MODEL_SUBGRAPHS, MODEL_BUFFERS = 4 };
enum { CODE_OLD_BUILTIN, CODE_CUSTOM_NAME, CODE_BUILTIN = 3 };
enum { GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_OPERATORS };
enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_BUFFER,
    TENSOR_NAME,
    TENSOR_QUANTISATION,
    TENSOR_SPARSITY = 6,
    TENSOR_SIGNATURE
};
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_OPTIONS = 4 };
enum { QUANTISATION_SCALES = 2, QUANTISATION_ZEROS, QUANTISATION_AXIS = 6 };

#define DAMAGED "the TFLite file is cut short or damaged"

typedef struct {
    Flatbuffer bytes;
    FlatVector codes, buffers, tensors, inputs, outputs, operators;
} TfliteFile;

bool tflite_list(FlatVector vector, Integers *list, Error *err) {
    if (vector.count > COUNT_OF(list->items))
        return FAIL(err, "a list has more than %zu numbers", COUNT_OF(list->items));
    *list = (Integers){.count = (int)vector.count};
    for (int i = 0; i < list->count; i++)
        list->items[i] = (int)MIN(MAX(flat_integer_at(vector, i), -(1 << 30)), 1 << 30);
    return true;
}

static bool read_shape(FlatVector vector, Shape *shape, Error *err) {
    Integers list;
    return tflite_list(vector, &list, err) && shape_from_list(&(Graph){.err = err}, &list, shape);
}

static bool read_type(FlatTable tensor, StoredType *type, Error *err) {
    static const int pairs[][2] = {{0, STORED_F32}, {1, STORED_F16},  {2, STORED_I32},
                                   {3, STORED_U8},  {4, STORED_I64},  {7, STORED_I16},
                                   {9, STORED_I8},  {10, STORED_F64}, {18, STORED_BF16}};
    int code = (int)flat_integer(tensor, TENSOR_TYPE, 1, 0);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == code) {
            *type = (StoredType)pairs[i][1];
            return true;
        }
    return FAIL(err, "TFLite tensor type %d is not supported", code);
}

// value = (stored - zero) * scale, with one pair for the tensor or one per position along an axis.
static bool dequantise(FlatTable tensor, Array *value, float *data, Error *err) {
    FlatTable table = flat_table(tensor, TENSOR_QUANTISATION);
    FlatVector scales = flat_vector(table, QUANTISATION_SCALES, 4);
    FlatVector zeros = flat_vector(table, QUANTISATION_ZEROS, 8);
    const Shape *shape = &value->shape;
    if (!value->integer || !scales.count)
        return true;
    // Some converters give a bias the axis of its weight.
    int64_t axis = shape->rank == 1 ? 0 : flat_integer(table, QUANTISATION_AXIS, 4, 0);
    size_t run = 1;
    if (scales.count > 1) {
        if (axis < 0 || axis >= shape->rank || (size_t)shape->dims[axis] != scales.count)
            return FAIL(err, "a tensor's scales do not fit its shape");
        run = shape_span(shape, (int)axis + 1, shape->rank);
    }
    for (size_t i = 0, count = shape_size(shape); i < count; i++) {
        size_t channel = i / run % scales.count;
        int64_t zero = zeros.count ? flat_integer_at(zeros, zeros.count > 1 ? channel : 0) : 0;
        data[i] = (data[i] - (float)zero) * flat_float_at(scales, channel);
    }
    value->integer = false;
    return true;
}

static const Array *read_constant(TfliteFile *file, Graph *graph, FlatTable tensor) {
    FlatTable buffer = flat_table_at(file->buffers, flat_integer(tensor, TENSOR_BUFFER, 4, 0));
    FlatVector inline_data = flat_vector(buffer, BUFFER_DATA, 1);
    size_t at = inline_data.at, size = inline_data.count;
    if (!size) { // large files keep their weights after the tables
        at = flat_integer(buffer, BUFFER_OFFSET, 8, 0);
        size = flat_integer(buffer, BUFFER_SIZE, 8, 0);
    }
    if (at > file->bytes.size || size > file->bytes.size - at)
        return REFUSE(graph, DAMAGED);
    if (flat_table(tensor, TENSOR_SPARSITY).at)
        return REFUSE(graph, "sparse tensors are not supported");
    Shape shape;
    StoredType type;
    if (!read_shape(flat_vector(tensor, TENSOR_SHAPE, 4), &shape, graph->err) ||
        !read_type(tensor, &type, graph->err))
        return NULL;
    float *data;
    Array *value = constant_new(graph, &shape, MAX_MODEL_VALUES, &data);
    if (!value)
        return NULL;
    if (size != shape_size(&shape) * stored_size(type))
        return REFUSE(graph, "a tensor of %s has %zu bytes", shape_text(&shape).text, size);
    stored_to_floats(type, file->bytes.bytes + at, shape_size(&shape), data);
    value->integer = type >= STORED_I8;
    return dequantise(tensor, value, data, graph->err) ? value : NULL;
}

// Converters drop a ReLU or ReLU6 that the range of an 8-bit result implies.
static const Array *clip_to_range(Graph *graph, const Array *x, FlatTable tensor) {
    FlatTable table = flat_table(tensor, TENSOR_QUANTISATION);
    FlatVector scales = flat_vector(table, QUANTISATION_SCALES, 4);
    FlatVector zeros = flat_vector(table, QUANTISATION_ZEROS, 8);
    StoredType type;
    if (scales.count != 1 || zeros.count != 1 || !read_type(tensor, &type, &(Error){{0}}) ||
        (type != STORED_I8 && type != STORED_U8) ||
        flat_integer_at(zeros, 0) != (type == STORED_I8 ? INT8_MIN : 0))
        return x;
    return graph_clip(graph, x, 0, UINT8_MAX * flat_float_at(scales, 0));
}

static const Array *look_up(TfliteFile *file, Graph *graph, const Array **values, int64_t index) {
    if (index < 0 || (size_t)index >= file->tensors.count)
        return REFUSE(graph, DAMAGED);
    if (!values[index])
        values[index] = read_constant(file, graph, flat_table_at(file->tensors, index));
    return values[index];
}

static bool apply_op(TfliteFile *file, Graph *graph, const Array **values, FlatTable entry,
                     const TfliteOp *op) {
    Integers inputs, outputs;
    if (!tflite_list(flat_vector(entry, OPERATOR_INPUTS, 4), &inputs, graph->err) ||
        !tflite_list(flat_vector(entry, OPERATOR_OUTPUTS, 4), &outputs, graph->err))
        return false;
    if (inputs.count < op->min_inputs || !outputs.count ||
        MAX(inputs.count, outputs.count) > MAX_INPUTS)
        return FAIL(graph->err, "it has %d inputs and %d outputs", inputs.count, outputs.count);
    TfliteCall call = {graph, flat_table(entry, OPERATOR_OPTIONS), op->variant,
                       .in_count = inputs.count, .out_count = outputs.count};
    for (int i = 0; i < inputs.count; i++) {
        bool left_out =
            inputs.items[i] == -1 && i == 2 && i >= op->min_inputs && op->min_inputs > 1;
        if (!left_out && !(call.in[i] = look_up(file, graph, values, inputs.items[i])))
            return false;
    }
    call.out[0] = op->apply(&call);
    if (op->activation_field != NO_ACTIVATION) {
        int function = (int)flat_integer(call.options, op->activation_field, 1, 0);
        FlatTable result = flat_table_at(file->tensors, outputs.items[0]);
        call.out[0] = function ? tflite_activate(graph, call.out[0], function)
                               : clip_to_range(graph, call.out[0], result);
    }
    if (!call.out[0])
        return false;
    for (int i = 0; i < outputs.count; i++) {
        if (outputs.items[i] < 0 || (size_t)outputs.items[i] >= file->tensors.count)
            return FAIL(graph->err, DAMAGED);
        values[outputs.items[i]] = call.out[i];
    }
    return true;
}

static const char *text_of(Graph *graph, FlatVector string) {
    char *text = graph_allocate(graph, string.count + 1, 1);
    return text ? memcpy(text, string.file->bytes + string.at, string.count) : NULL;
}

static bool apply_operator(TfliteFile *file, Graph *graph, const Array **values, size_t index) {
    FlatTable entry = flat_table_at(file->operators, index);
    FlatTable code = flat_table_at(file->codes, flat_integer(entry, OPERATOR_CODE, 4, 0));
    int64_t builtin =
        MAX(flat_integer(code, CODE_OLD_BUILTIN, 1, 0), flat_integer(code, CODE_BUILTIN, 4, 0));
    FlatVector custom = flat_vector(code, CODE_CUSTOM_NAME, 1);
    char name[48];
    tflite_op_name(builtin, name);
    const TfliteOp *op = tflite_find_op(name);
    if (op)
        return apply_op(file, graph, values, entry, op) ||
               FAIL_IN(graph->err, "%s, operator %zu", name, index);
    if (custom.count)
        snprintf(name, sizeof name, "%.*s", (int)MIN(custom.count, sizeof name),
                 (const char *)file->bytes.bytes + custom.at);
    else if (!*name)
        snprintf(name, sizeof name, "builtin %lld", (long long)builtin);
    return FAIL(graph->err, "%s, operator %zu: this op is not supported", name, index);
}

static bool apply(void *opened, Graph *graph, const Array *input) {
    TfliteFile *file = opened;
    const Array **values = graph_allocate(graph, file->tensors.count, sizeof(Array *));
    if (!values)
        return false;
    values[flat_integer_at(file->inputs, 0)] = input;
    bool ok = true;
    for (size_t i = 0; ok && i < file->operators.count; i++)
        ok = apply_operator(file, graph, values, i);
    for (size_t i = 0; ok && i < file->outputs.count && i <= MAX_GRAPH_OUTPUTS; i++) {
        int64_t index = flat_integer_at(file->outputs, i);
        FlatTable tensor = flat_table_at(file->tensors, index);
        const char *name = text_of(graph, flat_vector(tensor, TENSOR_NAME, 1));
        ok = name && graph_add_output(graph, name, look_up(file, graph, values, index));
    }
    return file->bytes.damaged ? FAIL(graph->err, DAMAGED) : ok;
}

bool tflite_open(Network *network, const void *bytes, size_t size, Error *err) {
    TfliteFile *file = allocate(1, sizeof *file, err);
    *network = (Network){.size = size, .file = file, .apply = apply, .close = free};
    if (!file)
        return false;
    file->bytes = (Flatbuffer){bytes, size, false};
    FlatTable model = flat_root(&file->bytes);
    FlatTable subgraph = flat_table_at(flat_vector(model, MODEL_SUBGRAPHS, 4), 0);
    file->codes = flat_vector(model, MODEL_OPERATOR_CODES, 4);
    file->buffers = flat_vector(model, MODEL_BUFFERS, 4);
    file->tensors = flat_vector(subgraph, GRAPH_TENSORS, 4);
    file->inputs = flat_vector(subgraph, GRAPH_INPUTS, 4);
    file->outputs = flat_vector(subgraph, GRAPH_OUTPUTS, 4);
    file->operators = flat_vector(subgraph, GRAPH_OPERATORS, 4);

    // The signature has -1 where the shape shows only a default length.
    FlatTable input = flat_table_at(file->tensors, flat_integer_at(file->inputs, 0));
    FlatVector shape = flat_vector(input, TENSOR_SIGNATURE, 4);
    if (!shape.count)
        shape = flat_vector(input, TENSOR_SHAPE, 4);
    if (file->bytes.damaged)
        return FAIL(err, DAMAGED);
    if (file->tensors.count > MAX_FILE_TENSORS || file->operators.count > MAX_FILE_OPS)
        return FAIL(err, "it has more than %d tensors or %d ops", MAX_FILE_TENSORS, MAX_FILE_OPS);
    if (file->inputs.count != 1)
        return FAIL(err, "it takes %zu inputs; we give only log-mel frames", file->inputs.count);
    return read_shape(shape, &network->input, err);
}
