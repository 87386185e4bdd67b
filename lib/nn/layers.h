// The inside of a Network, which a Pass walks. Internal to lib/nn.
#pragma once

#include "nn/layer.h"

struct Network {
    const Model *model;
    Mode mode;
    Layer layers[MAX_NODES];
    float *packed;
};
