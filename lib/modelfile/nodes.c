#include "modelfile/nodes.h"

#include <limits.h>

#include "base/memory.h"
#include "base/parse.h"

void node_changed_attributes(const Node *node, Field fields[MAX_ATTRIBUTES]) {
    const Node plain = node_of(node->op, -1);
    Error ignored;
    for (const Field *field = OPS[node->op].attributes; field && field->key; field++)
        if (!fields_match((Field[]){*field, {0}}, node, &plain, &ignored))
            *fields++ = *field;
    *fields = (Field){0};
}

static void pack_node(Packer *packer, const Model *model, const Node *node) {
    const char *list_key = OPS[node->op].list_key;
    Field attributes[MAX_ATTRIBUTES];
    node_changed_attributes(node, attributes);
    pack_map(packer, NULL,
             3 + fields_count(attributes) + !!list_key + node->training_only + node->frozen);
    pack_text(packer, "name", node->name);
    pack_text(packer, "op", OPS[node->op].name);
    pack_array(packer, "inputs", node->input_count);
    for (int i = 0; i < node->input_count; i++)
        pack_text(packer, NULL, model->nodes[node->inputs[i]].name);
    fields_pack(packer, attributes, node);
    if (list_key)
        pack_array(packer, list_key, node->list.rank);
    for (int i = 0; list_key && i < node->list.rank; i++)
        pack_int(packer, NULL, node->list.dims[i]);
    if (node->training_only)
        pack_bool(packer, "training_only", true);
    if (node->frozen)
        pack_bool(packer, "frozen", true);
}

void nodes_pack(Packer *packer, const Model *model) {
    pack_array(packer, "nodes", model->node_count);
    for (int i = 0; i < model->node_count; i++)
        pack_node(packer, model, &model->nodes[i]);
    int count = 0;
    for (int output = 0; output < OUTPUT_COUNT; output++)
        count += model->outputs[output] >= 0;
    pack_map(packer, "outputs", count);
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (model->outputs[output] >= 0)
            pack_text(packer, choice_name(OUTPUT_CHOICES, output).text,
                      model->nodes[model->outputs[output]].name);
}

bool check_node_keys(const Value *map, const Field *fields, const char *const *others, Error *err) {
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const Value *key = &map->via.map.ptr[i].key;
        bool known = false;
        for (const char *const *other = others; *other; other++)
            known |= value_is_text(key, *other);
        for (const Field *field = fields; field && field->key; field++)
            known |= value_is_text(key, field->key);
        char *name;
        if (known)
            continue;
        if (get_text(key, NULL, &name, err)) {
            error_set(err, "unknown setting %s", name);
            free(name);
        }
        return false;
    }
    return true;
}

// Resolves a name among the nodes read so far.
static bool get_node_index(const Value *name, const Model *model, int *index, Error *err) {
    char *text;
    if (!get_text(name, NULL, &text, err))
        return false;
    *index = model_find_node(model, text);
    if (*index < 0)
        error_set(err, "no earlier node is called %s", text);
    free(text);
    return *index >= 0;
}

static bool get_op(const Value *map, int *op, Error *err) {
    char *name;
    if (!get_text(map, "op", &name, err))
        return false;
    *op = op_find(name);
    if (*op < 0)
        error_set(err, "unknown op %s", name);
    free(name);
    return *op >= 0;
}

static bool get_list(const Value *map, const char *key, Shape *list, Error *err) {
    const Value *items;
    if (!get_array(map, key, 1, MAX_RANK, &items, &list->rank, err))
        return false;
    for (int i = 0; i < list->rank; i++)
        if (!get_int(&items[i], NULL, -1, INT_MAX, &list->dims[i], err))
            return FAIL_IN(err, "%s", key);
    return true;
}

static bool get_node(const Value *map, const Model *model, Node *node, Error *err) {
    static const Field flags[] = {
        {"training_only", FIELD_BOOL, offsetof(Node, training_only), 0, 0, NULL},
        {"frozen", FIELD_BOOL, offsetof(Node, frozen), 0, 0, NULL},
        {0}};
    int index;
    if (!get_op(map, &index, err))
        return false;
    const Op *op = &OPS[index];
    const char *const keys[] = {"name", "op", "inputs", "training_only", "frozen", op->list_key, 0};
    const Value *inputs;
    *node = node_of(index, -1);
    if (!check_node_keys(map, op->attributes, keys, err) ||
        !get_array(map, "inputs", 0, MAX_INPUTS, &inputs, &node->input_count, err))
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (!get_node_index(&inputs[i], model, &node->inputs[i], err))
            return false;
    if (op->attributes && !fields_unpack(map, op->attributes, false, node, err))
        return false;
    if (op->list_key && !get_list(map, op->list_key, &node->list, err))
        return false;
    return fields_unpack(map, flags, false, node, err);
}

static bool add_node(const Value *map, Model *model, Error *err) {
    char *name;
    Node node;
    if (!get_text(map, "name", &name, err))
        return FAIL_IN(err, "node %d", model->node_count);
    bool ok = get_node(map, model, &node, err) ? model_declare_node(model, name, &node, err) >= 0
                                               : FAIL_IN(err, "node %s", name);
    free(name);
    return ok;
}

bool nodes_unpack(const Value *map, Model *model, Error *err) {
    const Value *nodes, *outputs;
    int count;
    if (!get_array(map, "nodes", 1, MAX_NODES, &nodes, &count, err) ||
        !get_map(map, "outputs", &outputs, err))
        return false;
    for (int i = 0; i < count; i++)
        if (!add_node(&nodes[i], model, err))
            return false;
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        const Value *name = map_find(outputs, choice_name(OUTPUT_CHOICES, output).text);
        if (name && !get_node_index(name, model, &model->outputs[output], err))
            return FAIL_IN(err, "outputs");
    }
    return true;
}
