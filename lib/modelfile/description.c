#include "modelfile/description.h"

#include "base/memory.h"
#include "base/parse.h"
#include "stream/settings.h"

enum { MODEL_VERSION = 1, MAX_DECIBELS = 1000 };

#define WIDTH_FIELD                                                                                \
    { "width", FIELD_INT, offsetof(Node, width), 1, MAX_NODE_WIDTH, NULL }
#define DROPOUT_FIELD                                                                              \
    { "dropout", FIELD_REAL, offsetof(Node, dropout), 0, 1, NULL }
#define ACTIVATION_FIELD                                                                           \
    { "activation", FIELD_CHOICE, offsetof(Node, activation), 0, 0, ACTIVATION_CHOICES }

static const Field NODE_FIELDS[OP_REVERSE_GRADIENT + 1][7] = {
    [OP_CONV] = {WIDTH_FIELD,
                 {"norm", FIELD_CHOICE, offsetof(Node, norm), 0, 0, NORM_CHOICES},
                 ACTIVATION_FIELD,
                 DROPOUT_FIELD,
                 {"pool_time", FIELD_INT, offsetof(Node, pool_time), 1, 2, NULL},
                 {"pool_bands", FIELD_INT, offsetof(Node, pool_bands), 1, 2, NULL}},
    [OP_GRU] = {WIDTH_FIELD},
    [OP_DENSE] = {WIDTH_FIELD, ACTIVATION_FIELD},
    [OP_DROPOUT] = {DROPOUT_FIELD},
};

static const Field SCALING_FIELDS[] = {
    {"kind", FIELD_CHOICE, offsetof(Scaling, kind), 0, 0, SCALING_CHOICES},
    {"offset_db", FIELD_REAL, offsetof(Scaling, offset_db), -MAX_DECIBELS, MAX_DECIBELS, NULL},
    {"range_db", FIELD_REAL, offsetof(Scaling, range_db), 0, MAX_DECIBELS, NULL},
    {0},
};

static const Field MODEL_FIELDS[] = {
    {"window", FIELD_INT, offsetof(Model, window), 1, MAX_MODEL_WINDOW, NULL},
    {"fill_window", FIELD_BOOL, offsetof(Model, fill_window), 0, 0, NULL},
    {"pooling", FIELD_CHOICE, offsetof(Model, pooling), 0, 0, POOLING_CHOICES},
    {0},
};

const Field *node_fields(int op) {
    return NODE_FIELDS[op];
}

static void pack_node(Packer *packer, const Model *model, const Node *node) {
    bool has_input = node->op != OP_INPUT, has_shortcut = node->shortcut >= 0;
    pack_map(packer, NULL,
             2 + has_input + has_shortcut + node->training_only +
                 fields_count(NODE_FIELDS[node->op]));
    pack_text(packer, "name", node->name);
    pack_choice(packer, "op", OP_CHOICES, node->op);
    if (has_input)
        pack_text(packer, "input", model->nodes[node->input].name);
    if (has_shortcut)
        pack_text(packer, "shortcut", model->nodes[node->shortcut].name);
    fields_pack(packer, NODE_FIELDS[node->op], node);
    if (node->training_only)
        pack_bool(packer, "training_only", true);
}

static void pack_architecture(Packer *packer, const Model *model) {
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

static void pack_provenance(Packer *packer, const Provenance *provenance) {
    pack_map(packer, "provenance", provenance->recipe ? 3 : 2);
    if (provenance->recipe)
        pack_text(packer, "recipe", provenance->recipe);
    pack_int(packer, "seed", provenance->seed);
    pack_int(packer, "steps", provenance->steps);
}

void description_pack(Packer *packer, const Model *model, int more_pairs) {
    pack_map(packer, NULL, 9 + fields_count(MODEL_FIELDS) + more_pairs);
    pack_text(packer, MODEL_MAGIC_KEY, MODEL_MAGIC);
    pack_int(packer, "version", MODEL_VERSION);
    pack_frontend(packer, "front_end", &model->front_end);
    pack_map(packer, "scaling", fields_count(SCALING_FIELDS));
    fields_pack(packer, SCALING_FIELDS, &model->scaling);
    fields_pack(packer, MODEL_FIELDS, model);
    pack_names(packer, "classes", &model->classes);
    pack_profiles(packer, "profiles", &model->profiles, model->classes.count);
    pack_provenance(packer, &model->provenance);
    pack_architecture(packer, model);
}

// Resolves a name among the nodes read so far; -1 if the key is absent.
static bool get_node_index(const Value *map, const char *key, const Model *model, int *index,
                           Error *err) {
    *index = -1;
    char *name;
    if (!map_find(map, key))
        return true;
    if (!get_text(map, key, &name, err))
        return false;
    *index = model_find_node(model, name);
    if (*index < 0)
        error_set(err, "%s: no earlier node is called %s", key, name);
    free(name);
    return *index >= 0;
}

// Unlike elsewhere, a key that we do not know would change what the node computes.
static bool check_node_keys(const Value *map, const Node *node, Error *err) {
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const Value *key = &map->via.map.ptr[i].key;
        bool known = value_is_text(key, "name") || value_is_text(key, "op") ||
                     value_is_text(key, "input") || value_is_text(key, "training_only") ||
                     (node->op == OP_CONV && value_is_text(key, "shortcut"));
        for (const Field *field = NODE_FIELDS[node->op]; field->key; field++)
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

static bool get_node_settings(const Value *map, const Model *model, Node *node, Error *err) {
    if (!get_choice(map, "op", OP_CHOICES, &node->op, err))
        return FAIL_IN(err, "unknown layer");
    return check_node_keys(map, node, err) &&
           get_node_index(map, "input", model, &node->input, err) &&
           get_node_index(map, "shortcut", model, &node->shortcut, err) &&
           fields_unpack(map, NODE_FIELDS[node->op], true, node, err) &&
           (!map_find(map, "training_only") ||
            get_bool(map, "training_only", &node->training_only, err));
}

static bool add_node(const Value *map, Model *model, Error *err) {
    Node *node = &model->nodes[model->node_count];
    char *name;
    if (!get_text(map, "name", &name, err))
        return FAIL_IN(err, "node %d", model->node_count);
    bool fits = (size_t)snprintf(node->name, sizeof node->name, "%s", name) < sizeof node->name;
    free(name);
    if (!fits)
        return FAIL(err, "node %s...: the name is too long", node->name);
    if (!get_node_settings(map, model, node, err))
        return FAIL_IN(err, "node %s", node->name);
    model->node_count++;
    return true;
}

static bool get_architecture(const Value *map, Model *model, Error *err) {
    const Value *nodes, *outputs;
    int count;
    if (!get_array(map, "nodes", 1, MAX_NODES, &nodes, &count, err) ||
        !get_map(map, "outputs", &outputs, err))
        return false;
    for (int i = 0; i < count; i++)
        if (!add_node(&nodes[i], model, err))
            return false;
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (!get_node_index(outputs, choice_name(OUTPUT_CHOICES, output).text, model,
                            &model->outputs[output], err))
            return FAIL_IN(err, "outputs");
    return true;
}

static bool get_provenance(const Value *map, Provenance *provenance, Error *err) {
    return get_map(map, "provenance", &map, err) &&
           (!map_find(map, "recipe") || get_text(map, "recipe", &provenance->recipe, err)) &&
           get_wide(map, "seed", INT64_MIN, INT64_MAX, &provenance->seed, err) &&
           get_wide(map, "steps", 0, INT64_MAX, &provenance->steps, err);
}

static bool check_version(const Value *map, Error *err) {
    int version;
    if (!value_is_text(map_find(map, MODEL_MAGIC_KEY), MODEL_MAGIC))
        return FAIL(err, "not a sedpipe model");
    return get_int(map, "version", 1, INT32_MAX, &version, err) &&
           (version <= MODEL_VERSION ||
            FAIL(err, "a model of format version %d needs a newer sedpipe", version));
}

Model *description_unpack(const Value *map, Error *err) {
    Model *model = check_version(map, err) ? model_empty(err) : NULL;
    const Value *scaling;
    if (model && get_frontend(map, "front_end", &model->front_end, err) &&
        get_map(map, "scaling", &scaling, err) &&
        fields_unpack(scaling, SCALING_FIELDS, true, &model->scaling, err) &&
        fields_unpack(map, MODEL_FIELDS, true, model, err) &&
        get_names(map, "classes", MAX_NODE_WIDTH, &model->classes, err) &&
        get_profiles(map, "profiles", model->classes.count, &model->profiles, err) &&
        get_provenance(map, &model->provenance, err) && get_architecture(map, model, err) &&
        model_lay_out(model, err))
        return model;
    model_free(model);
    return NULL;
}
