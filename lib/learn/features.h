// The features that new classes are learned from: the results of several of the base's later
// layers, each pooled over frequency and over about a second.
#pragma once

#include "modelfile/model.h"

enum { MAX_FEATURE_LAYERS = 7 };

typedef struct {
    int node, width; // its value is [rows][width]
    int layer_count, layer_widths[MAX_FEATURE_LAYERS];
} Features;

// Appends the nodes that compute them, unless the model has them from an earlier crnn-learn.
bool features_add(Model *model, Features *features, Error *err);
