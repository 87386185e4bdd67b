// The layers that the papers' networks are described in, each of which is a few primitive nodes.
#pragma once

#include "modelfile/model.h"

#define BLOCK_CHOICES "input|conv|gru|dense|dropout|reverse_gradient"
enum {
    BLOCK_INPUT,
    BLOCK_CONV,  // 3x3 convolution, norm, + shortcut, activation, dropout, average pool
    BLOCK_GRU,   // bidirectional, over a frame's bands and channels as one vector
    BLOCK_DENSE, // linear and activation, over the same
    BLOCK_DROPOUT,
    BLOCK_REVERSE_GRADIENT,
};

#define NORM_CHOICES "batch|layer"
enum { NORM_BATCH, NORM_LAYER, NORM_NONE }; // layer norm is over one frame's bands and channels

#define ACTIVATION_CHOICES "none|relu|glu"
enum { ACTIVATION_NONE, ACTIVATION_RELU, ACTIVATION_GLU }; // glu is (W x + b) sigmoid(x)

typedef struct {
    int kind;            // BLOCK_*
    int input, shortcut; // nodes; a shortcut of 0 is none
    int width;
    int norm, activation; // NORM_*, ACTIVATION_*
    int pool_time, pool_bands;
    double dropout;
    bool training_only;
    // Above 1, the convolution is frequency-dynamic (Nam et al. 2022): each band has its own mix of
    // so many kernels, by a softmax at this temperature.
    int bases;
    double temperature;
} Block;

// Appends the block's nodes, and returns the last one, or -1. The one with the weights is called
// `name`, and the others NAME_norm, NAME_gate and so on.
int model_add_block(Model *model, const char *name, const Block *block, Error *err);

// A tensor by the name of its block, such as "conv0.norm_weight" for "conv0_norm.weight".
typedef struct {
    char block[NODE_NAME_SIZE], tensor[NODE_NAME_SIZE];
} BlockTensorName;
BlockTensorName block_tensor_name(const Model *model, int node, int slot);
