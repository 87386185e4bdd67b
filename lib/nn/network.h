// Runs a model's nodes forward and backward. Results do not depend on the number of threads.
#pragma once

#include "base/pool.h"
#include "base/random.h"
#include "modelfile/model.h"

#define PRECISION_CHOICES "fp32|fast"
enum { PRECISION_FP32, PRECISION_FAST };

typedef enum {
    MODE_INFER,   // running statistics, no dropout, no training-only nodes
    MODE_TEACHER, // batch statistics and dropout, forward only
    MODE_STUDENT, // the same with every node, keeping what the backward pass needs
} Mode;

// A model's weights, packed for the kernels. It borrows the model. Passes may share one.
typedef struct Network Network;
// The memory for running one batch through a network.
typedef struct Pass Pass;

// Draws PyTorch's default initial values.
void network_initialise(Model *model, Random random);

Network *network_create(const Model *model, Mode mode, int precision, Pool *pool, Error *err);
// Call it after the model's values have changed.
void network_repack(Network *network, Pool *pool);
void network_free(Network *network);

// For batches of `clips` clips of up to `max_frames` input frames each. `pool` may be NULL.
Pass *pass_create(const Network *network, int clips, int max_frames, Pool *pool, Error *err);
// A pass for the same batches as `host`, which keeps only its input and outputs in memory of its
// own. It must not run between the host's forward and backward passes.
Pass *pass_create_guest(const Network *network, const Pass *host, Error *err);
void pass_free(Pass *pass);

// Where the caller puts a clip's scaled features: [frames][bands].
float *pass_input(const Pass *pass, int clip);
// `frames` is at least the outputs' stride. `dropout` names this pass's masks.
void pass_forward(Pass *pass, int frames, Random dropout);
// [frames / stride][width] of OUTPUT_*, or NULL if this pass does not compute it.
const float *pass_output(const Pass *pass, int output, int clip);

// Shaped like the output and zeroed by pass_forward: the caller adds the loss's gradient.
float *pass_output_gradient(const Pass *pass, int output, int clip);
// Sets `gradient`, which is laid out like the model's first trained_count values.
void pass_backward(Pass *pass, float *gradient);
// Moves the model's running statistics towards the last batch's, which gets weight `momentum`.
void pass_update_statistics(const Pass *pass, Model *model, double momentum);
