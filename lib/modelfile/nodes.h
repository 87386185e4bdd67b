// A model's nodes and outputs as msgpack; see sedpipe-model(5). Internal to lib/modelfile.
#pragma once

#include "modelfile/model.h"

// Writes the keys "nodes" and "outputs".
void nodes_pack(Packer *packer, const Model *model);
// Each adds them to a model that has its front end and window.
bool nodes_unpack(const Value *map, Model *model, Error *err);
bool nodes_unpack_version1(const Value *map, Model *model, Error *err);

// Unlike elsewhere, a key of a node that we do not know would change what it computes. `others`,
// which ends with NULL, names the known keys that are not among the fields.
bool check_node_keys(const Value *map, const Field *fields, const char *const *others, Error *err);

// Copies the op's attributes that differ from their defaults to `fields`, and ends them with {0}.
enum { MAX_ATTRIBUTES = 16 };
void node_changed_attributes(const Node *node, Field fields[MAX_ATTRIBUTES]);
