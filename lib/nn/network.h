// Runs a model's nodes, fused into layers, forward and backward. Results do not depend on the
// number of threads.
#pragma once

#include "base/pool.h"
#include "base/random.h"
#include "modelfile/model.h"

typedef enum {
    MODE_INFER,   // running statistics, no dropout, no training-only nodes
    MODE_TEACHER, // batch statistics and dropout, forward only
    MODE_STUDENT, // the same with every node, keeping what the backward pass needs
    MODE_STREAM,  // MODE_INFER for a causal model, to be run by carry.h and not by a Pass
} Mode;

// A model's weights, packed for the kernels. It borrows the model. Passes may share one.
typedef struct Network Network;
// The memory for running one batch through a network.
typedef struct Pass Pass;

// Draws PyTorch's default initial values for the layers that learn. Like a network for training,
// it fails if one of them has no backward pass.
bool network_initialise(Model *model, Random random, Error *err);

Network *network_create(const Model *model, Mode mode, int precision, Pool *pool, Error *err);
// The same, computing only some outputs: a bit per OUTPUT_*.
Network *network_create_for(const Model *model, unsigned outputs, Mode mode, int precision,
                            Pool *pool, Error *err);
// Call it after the model's values have changed.
void network_repack(Network *network, Pool *pool);
// Frees those values of the network's `model` that it holds in packed form. The model is then good
// for running this network and no more.
void network_drop_weights(const Network *network, Model *model);
void network_free(Network *network);

// For batches of `clips` clips of up to a window each. `pool` may be NULL.
Pass *pass_create(const Network *network, int clips, Pool *pool, Error *err);
// The same, for a tagger's consecutive patches in inference, whose overlap saves some work.
Pass *pass_create_for_patches(const Network *network, int patches, Pool *pool, Error *err);
// A pass for the same batches as `host`, which keeps only its input and outputs in memory of its
// own. It must not run between the host's forward and backward passes.
Pass *pass_create_guest(const Network *network, const Pass *host, Error *err);
void pass_free(Pass *pass);

// Where the caller puts a clip's scaled features: [frames][bands].
float *pass_input(const Pass *pass, int clip);
// The least count of input frames, from `frames` up to a window, that the network takes.
int pass_fit(Pass *pass, int frames);
// `frames` is such a count. `dropout` names this pass's masks.
void pass_forward(Pass *pass, int frames, Random dropout);
// The same for the first `clips` alone, in inference.
void pass_forward_some(Pass *pass, int clips, int frames, Random dropout);
// [rows][width] of OUTPUT_*, or NULL if this pass does not compute it.
const float *pass_output(const Pass *pass, int output, int clip);
int pass_output_rows(const Pass *pass, int output);

// Shaped like the output and zeroed by pass_forward: the caller adds the loss's gradient. NULL
// for an output that training cannot change.
float *pass_output_gradient(const Pass *pass, int output, int clip);
// Sets `gradient`, which is laid out like the model's first trained_count values.
void pass_backward(Pass *pass, float *gradient);
// Moves the model's running statistics towards the last batch's, which gets weight `momentum`.
void pass_update_statistics(const Pass *pass, Model *model, double momentum);
