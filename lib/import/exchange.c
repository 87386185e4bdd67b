#include "import/exchange.h"

#include <string.h>

#include "audio/presets.h"
#include "base/memory.h"
#include "import/safetensors.h"
#include "modelfile/architectures.h"
#include "modelfile/blocks.h"
#include "modelfile/description.h"

#define DESCRIPTION_KEY "sedpipe"
#define FIRST_TENSOR "cnn.cnn.conv0.weight"
#define STUDENT_PREFIX "sed_student."

enum { MAX_PREFIX = 128 };

typedef struct {
    char text[MAX_PREFIX + TENSOR_NAME_SIZE];
} FullName;

// The number in a name such as "conv3", as text; NULL if the name is of another form.
static const char *number_after(const char *stem, const char *name) {
    size_t length = strlen(stem);
    if (strncmp(name, stem, length) != 0)
        return NULL;
    const char *number = name + length;
    return *number && !number[strspn(number, "0123456789")] ? number : NULL;
}

// Whether the baseline's PyTorch code could hold this model's convolutions.
static bool has_baseline_blocks(const Model *model) {
    static const int ops[] = {OP_CONV, OP_BATCH_NORM, OP_DENSE, OP_SIGMOID, OP_MULTIPLY};
    for (int i = 0; i < model->node_count; i++) {
        if (model->nodes[i].op != OP_CONV)
            continue;
        if (!number_after("conv", model->nodes[i].name))
            return false;
        for (int k = 1; k < (int)COUNT_OF(ops); k++)
            if (i + k >= model->node_count || model->nodes[i + k].op != ops[k])
                return false;
    }
    return true;
}

static FullName name_of(const Model *model, int index, int slot, const char *prefix,
                        bool official) {
    const Node *node = &model->nodes[index];
    const BlockTensorName own = block_tensor_name(model, index, slot);
    const char *conv = number_after("conv", own.block), *gru = number_after("gru", own.block);
    FullName name;
    if (official && conv) {
        const char *module = node->op == OP_CONV    ? "conv"
                             : node->op == OP_DENSE ? "glu"
                                                    : "batchnorm";
        snprintf(name.text, sizeof name.text, "%scnn.cnn.%s%s.%s%s", prefix, module, conv,
                 node->op == OP_DENSE ? "linear." : "", node->tensors[slot].name);
    } else if (official && gru && node->op == OP_GRU) {
        snprintf(name.text, sizeof name.text, "%srnn.rnn.%s_l%s%s", prefix,
                 node->tensors[slot % GRU_SLOTS].name, gru, slot < GRU_SLOTS ? "" : "_reverse");
    } else {
        const char *owner = own.block;
        if (official && strcmp(owner, "frames") == 0 && model_find_node(model, "dense") < 0)
            owner = "dense";
        if (official && strcmp(owner, "attention") == 0 &&
            model_find_node(model, "dense_softmax") < 0)
            owner = "dense_softmax";
        snprintf(name.text, sizeof name.text, "%s%s.%s", prefix, owner, own.tensor);
    }
    return name;
}

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

// Of a checkpoint that holds several networks, the student is taken.
static bool find_prefix(const Safetensors *file, char *prefix, Error *err) {
    const char *name;
    json_t *entry;
    int networks = 0;
    json_object_foreach(file->table, name, entry) {
        if (!ends_with(name, FIRST_TENSOR))
            continue;
        snprintf(prefix, MAX_PREFIX, "%.*s", (int)(strlen(name) - strlen(FIRST_TENSOR)), name);
        if (ends_with(prefix, STUDENT_PREFIX))
            return true;
        networks++;
    }
    return networks <= 1 ||
           FAIL(err, "it holds %d networks; pick one, as with --prefix %s", networks, prefix);
}

static bool rows_of(const Safetensors *file, const char *name, int *rows, Error *err) {
    *rows = safetensors_rows(file, name);
    return *rows >= 0 || FAIL(err, "tensor %s is missing", name);
}

// Pooling is not stored in a state_dict, so only the widths may differ from the baseline's.
static bool take_widths(Model *model, const Safetensors *file, const char *prefix, Error *err) {
    for (int i = 0; i < model->node_count; i++) {
        Node *node = &model->nodes[i];
        if (!node->width || i >= model->outputs[OUTPUT_FRAMES])
            continue;
        if (!rows_of(file, name_of(model, i, 0, prefix, true).text, &node->width, err))
            return false;
        if (node->op == OP_GRU)
            node->width /= 3; // its three gates are stacked
    }
    return model_lay_out(model, err);
}

static Model *baseline_like(const Safetensors *file, const char *prefix, Error *err) {
    FullName head;
    snprintf(head.text, sizeof head.text, "%sdense.weight", prefix);
    int class_count;
    if (!rows_of(file, head.text, &class_count, err))
        return NULL;
    Names classes = {0};
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    Blueprint blueprint = {.architecture = ARCHITECTURE_CRNN, .dropout = BASELINE_DROPOUT};
    Model *model = name_classes(&classes, MIN(class_count, MAX_MODEL_CLASSES + 1), err)
                       ? model_create(&blueprint, &front_end, &classes, err)
                       : NULL;
    names_free(&classes);
    if (model && take_widths(model, file, prefix, err))
        return model;
    model_free(model);
    return NULL;
}

// Removes each tensor from the file's table as it is read.
static bool take_tensors(Model *model, Safetensors *file, const char *prefix, Error *err) {
    bool official = has_baseline_blocks(model);
    for (TensorCursor at = {0}; model_next_tensor(model, &at);) {
        FullName name; // by its node, else by its block, else as the baseline's code has it
        snprintf(name.text, sizeof name.text, "%s%s", prefix, at.name);
        if (!json_object_get(file->table, name.text))
            name = name_of(model, at.node, at.slot, prefix, false);
        if (!json_object_get(file->table, name.text))
            name = name_of(model, at.node, at.slot, prefix, official);
        if (!safetensors_read(file, name.text, at.tensor, at.values, err))
            return false;
        json_object_del(file->table, name.text);
    }
    return model_check_values(model, err);
}

// A tensor left over belongs to a layer that we would leave out, with wrong results.
static bool check_leftovers(Model *model, const Safetensors *file, const char *prefix, Error *err) {
    const char *name;
    json_t *entry;
    json_object_foreach(file->table, name, entry) {
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        if (!ends_with(name, ".num_batches_tracked"))
            return FAIL(err, "tensor %s belongs to an unknown layer", name);
        float steps;
        if (model->provenance.steps == 0 &&
            safetensors_read(file, name, &(Tensor){.size = 1}, &steps, err) && steps > 0)
            model->provenance.steps = (int64_t)MIN(steps, 0x1p62f);
    }
    return true;
}

static bool rename_classes(Model *model, const Names *classes, Error *err) {
    if (classes->count != model->classes.count)
        return FAIL(err, "it has %d classes, but %d are named", model->classes.count,
                    classes->count);
    names_free(&model->classes);
    return names_copy(&model->classes, classes, err);
}

Model *model_import(const void *bytes, size_t size, const ImportOptions *options, Error *err) {
    Safetensors file;
    if (!safetensors_open(&file, bytes, size, err))
        return NULL;
    char prefix[MAX_PREFIX] = "";
    if (options->prefix)
        snprintf(prefix, sizeof prefix, "%s", options->prefix);
    const char *description = json_string_value(json_object_get(file.metadata, DESCRIPTION_KEY));
    Model *model = NULL;
    if (options->prefix || find_prefix(&file, prefix, err))
        model = description ? model_from_json(description, err) : baseline_like(&file, prefix, err);
    bool ok = model && take_tensors(model, &file, prefix, err) &&
              check_leftovers(model, &file, prefix, err) &&
              (!options->classes || rename_classes(model, options->classes, err));
    safetensors_close(&file);
    if (ok)
        return model;
    model_free(model);
    return NULL;
}

// The integers come first, which keeps every tensor aligned.
static int list_tensors(const Model *model, NamedTensor *list) {
    bool official = has_baseline_blocks(model);
    NamedTensor *next = list;
    for (int i = 0; official && i < model->node_count; i++)
        if (model->nodes[i].op == OP_CONV) {
            snprintf(next->name, sizeof next->name, "cnn.cnn.batchnorm%s.num_batches_tracked",
                     model->nodes[i].name + strlen("conv"));
            next++->values = &model->provenance.steps;
        }
    for (TensorCursor at = {0}; model_next_tensor(model, &at); next++) {
        *next = (NamedTensor){.tensor = at.tensor, .values = at.values};
        memccpy(next->name, name_of(model, at.node, at.slot, "", official).text, '\0',
                sizeof next->name);
    }
    return (int)(next - list);
}

bool model_export(const Model *model, FILE *out, Error *err) {
    NamedTensor *list = allocate((size_t)model->node_count * (MAX_SLOTS + 1), sizeof *list, err);
    char *description = list ? model_to_json(model, err) : NULL;
    json_t *metadata = json_pack("{s:s, s:s}", "format", "pt", DESCRIPTION_KEY, description);
    bool ok = description && safetensors_write(out, list, list_tensors(model, list), metadata, err);
    json_decref(metadata);
    free(description);
    free(list);
    return ok;
}
