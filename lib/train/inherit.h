// Starts a model from the values of a trained one.
#pragma once

#include "modelfile/model.h"

// Copies the tensors of the nodes that have the same name in `base`. Fails if a node that inference
// uses has no counterpart that fits.
bool inherit_values(Model *model, const Model *base, Error *err);
