// What the parts of lib/modelfile share about a model's nodes. Internal to it.
#pragma once

#include "modelfile/model.h"

#define UNPLACED SIZE_MAX // the offset of a tensor that is not in Model.values yet

// Checks a node against the earlier ones, and derives its shape and its parameters'.
bool graph_check_node(Model *model, int index, Error *err);
// model_lay_out, but the tensors get no memory.
bool model_check(Model *model, Error *err);
bool graph_check_size(const Model *model, Error *err);
// Like model_shapes, but for any length that the ops allow, also one beyond the window.
bool graph_shapes(const Model *model, int frames, Shape *shapes);
// Removes the nodes that are not kept, with the outputs that they give, and lays the rest out.
bool graph_keep(Model *model, const bool *kept, Error *err);
void node_free(Node *node);
