// Walks an ONNX graph, node by node.
#include "import/onnx.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { OLDEST_OPSET = 7 };

static int clamped(int64_t number) {
    return (int)MIN(MAX(number, -(1 << 30)), 1 << 30);
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

const Onnx__AttributeProto *onnx_attribute(const OnnxCall *call, const char *name) {
    for (size_t i = 0; i < call->node->n_attribute; i++)
        if (strcmp(or_empty(call->node->attribute[i]->name), name) == 0)
            return call->node->attribute[i];
    return NULL;
}

int onnx_int(const OnnxCall *call, const char *name, int fallback) {
    const Onnx__AttributeProto *attribute = onnx_attribute(call, name);
    return attribute ? clamped(attribute->i) : fallback;
}

double onnx_real(const OnnxCall *call, const char *name, double fallback) {
    const Onnx__AttributeProto *attribute = onnx_attribute(call, name);
    return attribute ? attribute->f : fallback;
}

bool onnx_text_is(const OnnxCall *call, const char *name, const char *fallback, const char *text) {
    const Onnx__AttributeProto *attribute = onnx_attribute(call, name);
    if (!attribute)
        return strcmp(fallback, text) == 0;
    return attribute->s.len == strlen(text) && memcmp(attribute->s.data, text, strlen(text)) == 0;
}

bool onnx_list(const OnnxCall *call, const char *name, int input, Integers *list) {
    if (input >= 0 && call->in[input])
        return constant_integers(call->graph, call->in[input], list);
    const Onnx__AttributeProto *attribute = onnx_attribute(call, name);
    *list = (Integers){0};
    if (attribute && attribute->n_ints > COUNT_OF(list->items))
        return FAIL(call->graph->err, "%s has more than %zu numbers", name, COUNT_OF(list->items));
    for (size_t i = 0; attribute && i < attribute->n_ints; i++)
        list->items[list->count++] = clamped(attribute->ints[i]);
    return true;
}

bool onnx_number(const OnnxCall *call, const char *name, int input, float *number) {
    if (call->in[input])
        return constant_number(call->graph, call->in[input], number);
    *number = (float)onnx_real(call, name, *number);
    return true;
}

typedef struct {
    Onnx__ModelProto *model;
    const char *path, *input;
    int opset;
} OnnxFile;

// The values computed so far, by name.
typedef struct {
    const OnnxFile *file;
    Graph *graph;
    Names names;
    const Array **values;
    size_t capacity;
    int applied; // nodes
} Scope;

static bool define(Scope *scope, const char *name, const Array *value) {
    Error *err = scope->graph->err;
    if (scope->names.count >= MAX_FILE_TENSORS)
        return FAIL(err, "it has more than %d tensors", MAX_FILE_TENSORS);
    int index = names_add(&scope->names, or_empty(name), err);
    if (index < 0 || !RESERVE(scope->values, scope->capacity, index + 1, err))
        return false;
    scope->values[index] = value;
    return true;
}

static const Array *look_up(const Scope *scope, const char *name) {
    int index = names_find(&scope->names, or_empty(name));
    if (index < 0)
        return REFUSE(scope->graph, "nothing that we support gives \"%s\"", or_empty(name));
    return scope->values[index];
}

static bool is_standard(const char *domain) {
    return !*or_empty(domain) || strcmp(domain, "ai.onnx") == 0;
}

static const OnnxOp *find_op(const Onnx__NodeProto *node) {
    const OnnxOp *tables[] = {ONNX_SHAPE_OPS, ONNX_MATH_OPS, ONNX_LAYER_OPS, NULL};
    for (size_t i = 0; is_standard(node->domain) && tables[i]; i++)
        for (const OnnxOp *op = tables[i]; op->name; op++)
            if (strcmp(op->name, or_empty(node->op_type)) == 0)
                return op;
    return NULL;
}

static bool apply_graph(Scope *scope, const Onnx__GraphProto *proto);

// Exporters branch on shapes, which are known by now.
static const Array *apply_if(Scope *scope, OnnxCall *call) {
    float condition;
    if (!call->in[0] || !constant_number(call->graph, call->in[0], &condition))
        return REFUSE(call->graph, "its condition depends on the audio");
    const Onnx__AttributeProto *branch =
        onnx_attribute(call, condition != 0 ? "then_branch" : "else_branch");
    if (!branch || !branch->g || !branch->g->n_output || branch->g->n_output > MAX_OP_OPERANDS)
        return REFUSE(call->graph, "a branch is missing");
    if (!apply_graph(scope, branch->g))
        return NULL;
    for (size_t i = 0; i < branch->g->n_output; i++)
        if (!(call->out[i] = look_up(scope, branch->g->output[i]->name)))
            return NULL;
    return call->out[0];
}

static bool is_branch(const Onnx__NodeProto *node) {
    return is_standard(node->domain) && strcmp(or_empty(node->op_type), "If") == 0;
}

static bool apply_node(Scope *scope, const Onnx__NodeProto *node) {
    Error *err = scope->graph->err;
    if (++scope->applied > MAX_FILE_OPS)
        return FAIL(err, "the network has more than %d ops", MAX_FILE_OPS);
    if (MAX(node->n_input, MAX(node->n_output, node->n_attribute)) > MAX_OP_OPERANDS)
        return FAIL(err, "it has more than %d inputs, outputs or attributes", MAX_OP_OPERANDS);
    OnnxCall call = {scope->graph, node, scope->file->opset, scope->file->path,
                     .in_count = (int)node->n_input};
    for (int i = 0; i < call.in_count; i++)
        if (*node->input[i] && !(call.in[i] = look_up(scope, node->input[i])))
            return false;

    const OnnxOp *op = find_op(node);
    if (!op && !is_branch(node))
        return FAIL(err, "this op is not supported");
    for (int i = 0; op && i < op->min_inputs; i++)
        if (!call.in[i])
            return FAIL(err, "input %d is missing", i + 1);
    call.variant = op ? op->variant : 0;
    call.out[0] = op ? op->apply(&call) : apply_if(scope, &call);
    if (!call.out[0])
        return false;
    for (size_t i = 0; i < node->n_output; i++)
        if (call.out[i] && *node->output[i] && !define(scope, node->output[i], call.out[i]))
            return false;
    return true;
}

static bool apply_graph(Scope *scope, const Onnx__GraphProto *proto) {
    for (size_t i = 0; i < proto->n_initializer; i++) {
        const Onnx__TensorProto *tensor = proto->initializer[i];
        const Array *value = onnx_tensor(scope->graph, tensor, scope->file->path);
        if (!value || !define(scope, tensor->name, value))
            return FAIL_IN(scope->graph->err, "tensor %.80s", or_empty(tensor->name));
    }
    for (size_t i = 0; i < proto->n_node; i++) {
        const Onnx__NodeProto *node = proto->node[i];
        if (!apply_node(scope, node))
            return FAIL_IN(scope->graph->err, "%.80s%s%.80s giving %.80s",
                           is_standard(node->domain) ? "" : node->domain,
                           is_standard(node->domain) ? "" : ".", or_empty(node->op_type),
                           node->n_output ? node->output[0] : "nothing");
    }
    return true;
}

static bool apply(void *opened, Graph *graph, const Array *input) {
    const OnnxFile *file = opened;
    const Onnx__GraphProto *proto = file->model->graph;
    Scope scope = {.file = file, .graph = graph};
    bool ok = define(&scope, file->input, input) && apply_graph(&scope, proto);
    for (size_t i = 0; ok && i < proto->n_output; i++) {
        const char *name = or_empty(proto->output[i]->name);
        ok = graph_add_output(graph, name, look_up(&scope, name));
    }
    names_free(&scope.names);
    free(scope.values);
    return ok;
}

static bool read_input_shape(const Onnx__ValueInfoProto *input, Shape *shape, Error *err) {
    const Onnx__TypeProto *type = input->type;
    if (!type || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ||
        !type->tensor_type->shape || type->tensor_type->shape->n_dim > MAX_RANK)
        return FAIL(err, "its input must be a tensor with a declared shape of up to %d axes",
                    MAX_RANK);
    *shape = (Shape){.rank = (int)type->tensor_type->shape->n_dim};
    for (int axis = 0; axis < shape->rank; axis++) {
        const Onnx__TensorShapeProto__Dimension *dim = type->tensor_type->shape->dim[axis];
        bool fixed = dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        shape->dims[axis] = fixed && dim->dim_value > 0 ? clamped(dim->dim_value) : OPEN_LENGTH;
    }
    return true;
}

// Older files list their weights among the inputs.
static bool find_input(OnnxFile *file, Network *network, Error *err) {
    const Onnx__GraphProto *proto = file->model->graph;
    Names weights = {0};
    bool ok = proto->n_initializer <= MAX_FILE_TENSORS ||
              FAIL(err, "it has more than %d tensors", MAX_FILE_TENSORS);
    for (size_t i = 0; ok && i < proto->n_initializer; i++) {
        ok = names_add(&weights, or_empty(proto->initializer[i]->name), err) >= 0;
        network->size += onnx_external_size(proto->initializer[i], file->path);
        network->size = MIN(network->size, (size_t)MAX_MODEL_BYTES);
    }
    for (size_t i = 0; ok && i < proto->n_input; i++) {
        const char *name = or_empty(proto->input[i]->name);
        if (names_find(&weights, name) >= 0)
            continue;
        ok = file->input
                 ? FAIL(err, "it takes \"%.80s\" and \"%.80s\"; we give only log-mel frames",
                        file->input, name)
                 : read_input_shape(proto->input[i], &network->input, err);
        file->input = name;
    }
    names_free(&weights);
    return ok && (file->input || FAIL(err, "it has no input"));
}

static void close_file(void *opened) {
    OnnxFile *file = opened;
    if (file->model)
        onnx__model_proto__free_unpacked(file->model, NULL);
    free(file);
}

bool onnx_open(Network *network, const void *bytes, size_t size, const char *path, Error *err) {
    OnnxFile *file = allocate(1, sizeof *file, err);
    *network = (Network){.size = size, .file = file, .apply = apply, .close = close_file};
    if (!file)
        return false;
    file->path = path;
    file->model = onnx_parse(bytes, size, err);
    if (!file->model)
        return false;
    if (!file->model->graph)
        return FAIL(err, "the ONNX file has no graph");
    for (size_t i = 0; i < file->model->n_opset_import; i++)
        if (is_standard(file->model->opset_import[i]->domain))
            file->opset = clamped(file->model->opset_import[i]->version);
    if (file->opset < OLDEST_OPSET)
        return FAIL(err, "its opset is %d, or it is cut short; we read opsets from %d on",
                    file->opset, OLDEST_OPSET);
    return find_input(file, network, err);
}
