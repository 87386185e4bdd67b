// The migration from format version 1, whose nodes were blocks. The primitive nodes hold the same
// values in the same order, which a checkpoint's optimiser state relies on.
#include "base/memory.h"
#include "base/parse.h"
#include "modelfile/blocks.h"
#include "modelfile/nodes.h"

enum { MAX_BLOCKS = 128 };

#define FIELD(name, type, low, high, choices)                                                      \
    { #name, type, offsetof(Block, name), low, high, choices }
#define WIDTH FIELD(width, FIELD_INT, 1, MAX_NODE_WIDTH, NULL)
#define DROPOUT FIELD(dropout, FIELD_REAL, 0, 1, NULL)
#define ACTIVATION FIELD(activation, FIELD_CHOICE, 0, 0, ACTIVATION_CHOICES)

static const Field BLOCK_FIELDS[BLOCK_REVERSE_GRADIENT + 1][7] = {
    [BLOCK_CONV] = {WIDTH, FIELD(norm, FIELD_CHOICE, 0, 0, NORM_CHOICES), ACTIVATION, DROPOUT,
                    FIELD(pool_time, FIELD_INT, 1, 2, NULL),
                    FIELD(pool_bands, FIELD_INT, 1, 2, NULL)},
    [BLOCK_GRU] = {WIDTH},
    [BLOCK_DENSE] = {WIDTH, ACTIVATION},
    [BLOCK_DROPOUT] = {DROPOUT},
};

// The blocks read so far, and the node that gives each one's result.
typedef struct {
    Names names;
    int results[MAX_BLOCKS];
} Blocks;

// Leaves *node as it is if the key is absent.
static bool get_result(const Value *map, const char *key, const Blocks *blocks, int *node,
                       Error *err) {
    char *name;
    if (!map_find(map, key))
        return true;
    if (!get_text(map, key, &name, err))
        return false;
    int index = names_find(&blocks->names, name);
    if (index < 0)
        error_set(err, "%s: no earlier node is called %s", key, name);
    else
        *node = blocks->results[index];
    free(name);
    return index >= 0;
}

static bool get_block(const Value *map, const Blocks *blocks, Block *block, Error *err) {
    static const char *const keys[] = {"name", "op", "input", "shortcut", "training_only", NULL};
    *block = (Block){.input = -1};
    if (!get_choice(map, "op", BLOCK_CHOICES, &block->kind, err))
        return FAIL_IN(err, "unknown layer");
    if (!check_node_keys(map, BLOCK_FIELDS[block->kind], keys, err) ||
        !get_result(map, "input", blocks, &block->input, err) ||
        !get_result(map, "shortcut", blocks, &block->shortcut, err) ||
        !fields_unpack(map, BLOCK_FIELDS[block->kind], true, block, err))
        return false;
    if ((block->input < 0) != (block->kind == BLOCK_INPUT))
        return FAIL(err, "every node but the first needs an input");
    return !map_find(map, "training_only") ||
           get_bool(map, "training_only", &block->training_only, err);
}

static bool add_block(const Value *map, Blocks *blocks, Model *model, Error *err) {
    char *name;
    Block block;
    if (!get_text(map, "name", &name, err))
        return FAIL_IN(err, "node %d", blocks->names.count);
    const Node input = node_of(OP_INPUT, -1);
    int result = -1;
    if (!get_block(map, blocks, &block, err))
        error_prefix(err, "node %s", name);
    else if (block.kind == BLOCK_INPUT)
        result = model_add_node(model, name, &input, err);
    else
        result = model_add_block(model, name, &block, err);
    int index = result < 0 ? -1 : names_add(&blocks->names, name, err);
    if (index >= 0)
        blocks->results[index] = result;
    free(name);
    return index >= 0;
}

bool nodes_unpack_version1(const Value *map, Model *model, Error *err) {
    const Value *nodes, *outputs;
    Blocks blocks = {0};
    int count;
    bool ok = get_array(map, "nodes", 1, MAX_BLOCKS, &nodes, &count, err) &&
              get_map(map, "outputs", &outputs, err);
    for (int i = 0; ok && i < count; i++)
        ok = add_block(&nodes[i], &blocks, model, err);
    for (int output = 0; ok && output <= OUTPUT_DOMAIN; output++)
        ok = get_result(outputs, choice_name(OUTPUT_CHOICES, output).text, &blocks,
                        &model->outputs[output], err) ||
             FAIL_IN(err, "outputs");
    names_free(&blocks.names);
    return ok;
}
