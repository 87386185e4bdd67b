// The mean of the weights of models that were trained from a common start.
#pragma once

#include "modelfile/model.h"

// Makes `mean`, which stands for `count` models so far, stand for `other` too. Fails, with `mean`
// as it was, unless both have the same classes, input scaling and layers.
bool average_add(Model *mean, int count, const Model *other, Error *err);
