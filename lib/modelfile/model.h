// A model in memory: its architecture as data, its tensors and its settings; see sedpipe-model(5).
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "stream/frontend.h"
#include "stream/profile.h"

enum { MAX_NODES = 128, MAX_RANK = 4, NODE_NAME_SIZE = 32, CHANNEL_MULTIPLE = 16 };
enum {
    MAX_NODE_WIDTH = 4096,      // also the most classes
    MAX_MODEL_WINDOW = 1 << 16, // input frames
    MAX_NODE_OUTPUT = 1 << 26,  // a convolution's values per window, before pooling
    MAX_MODEL_VALUES = 1 << 27,
    MAX_MODEL_BYTES = 1 << 30,
};

#define OP_CHOICES "input|conv|gru|dense|dropout|reverse_gradient"
enum {
    OP_INPUT, // node 0: scaled log-mel, [frames][bands][1]
    OP_CONV,  // 3x3 convolution, norm, + shortcut, activation, dropout, average pool
    OP_GRU,   // one bidirectional layer: 2 * width outputs per frame
    OP_DENSE, // per frame: linear, activation
    OP_DROPOUT,
    OP_REVERSE_GRADIENT, // the identity, whose gradient is negated
};

#define NORM_CHOICES "batch|layer"
enum { NORM_BATCH, NORM_LAYER }; // layer norm is over one frame's bands and channels

#define ACTIVATION_CHOICES "none|relu|glu"
enum { ACTIVATION_NONE, ACTIVATION_RELU, ACTIVATION_GLU }; // conv: relu or glu; dense: none or relu

// A node's output is [frames][bands][channels]. GRU and dense nodes read a frame's bands and
// channels as one vector, and give one band.
typedef struct {
    char name[NODE_NAME_SIZE];
    int op;                    // OP_*
    int input;                 // an earlier node; the file holds its name
    int shortcut;              // conv: an earlier node shaped like the unpooled output, or -1
    int width;                 // channels or hidden units, in multiples of 16; any dense outputs
    int norm, activation;      // NORM_*, ACTIVATION_*
    int pool_time, pool_bands; // conv: 1 or 2 each; a remainder is dropped
    double dropout;            // conv and dropout nodes: the share dropped in training
    bool training_only;
} Node;

#define OUTPUT_CHOICES "embedding|frames|attention|cnn_frames|cnn_attention|domain"
enum {
    OUTPUT_EMBEDDING,     // the CNN's output
    OUTPUT_FRAMES,        // logits per frame and class
    OUTPUT_ATTENTION,     // logits of the weights that pool frames into tags
    OUTPUT_CNN_FRAMES,    // optional: the same two from a head on the CNN
    OUTPUT_CNN_ATTENTION, //
    OUTPUT_DOMAIN,        // optional: one logit per frame, real against synthetic
    OUTPUT_COUNT
};

// A node's tensors, in PyTorch's shapes. Tensor `slot` of node N is called "N.<its name>".
enum {
    CONV_WEIGHT,      // weight [out][in][3][3]
    CONV_BIAS,        // bias
    CONV_NORM_WEIGHT, // norm_weight
    CONV_NORM_BIAS,   // norm_bias
    CONV_MEAN,        // running_mean, with batch norm
    CONV_VARIANCE,    // running_var, with batch norm
    CONV_GATE_WEIGHT, // gate_weight [out][out], with glu
    CONV_GATE_BIAS,   // gate_bias, with glu
    MAX_SLOTS
};
// weight_ih [3 width][in], weight_hh, bias_ih, bias_hh; then the same with "_reverse".
enum { GRU_INPUT_WEIGHT, GRU_STATE_WEIGHT, GRU_INPUT_BIAS, GRU_STATE_BIAS, GRU_SLOTS };
enum { DENSE_WEIGHT, DENSE_BIAS }; // weight [out][in], bias

typedef struct {
    const char *name; // NULL for a slot that the node does not use
    int rank, shape[MAX_RANK];
    size_t offset, size; // in Model.values; offsets are multiples of 16, with zeros between
} Tensor;

// What follows from the architecture.
typedef struct {
    int stride; // input frames per output frame
    int bands, channels;
    Tensor tensors[MAX_SLOTS];
} NodeLayout;

#define SCALING_CHOICES "minmax|fixed|level"
enum {
    SCALING_MINMAX, // (x - min) / (max - min + 1e-8) over the window
    SCALING_FIXED,  // (x - offset) / range
    SCALING_LEVEL,  // (x - max(the window's mean, offset)) / range: blind to gain, unless faint
};

typedef struct {
    int kind; // SCALING_*
    double offset_db, range_db;
} Scaling;

#define POOLING_CHOICES "attention|mean|linear-softmax"
enum { POOLING_ATTENTION, POOLING_MEAN, POOLING_LINEAR_SOFTMAX };

typedef struct {
    char *recipe; // free text; may be NULL
    int64_t seed, steps;
} Provenance;

typedef struct {
    FrontEnd front_end;
    Scaling scaling;
    int window;       // input frames in one pass
    bool fill_window; // a shorter clip is filled up with the dB floor
    int pooling;      // POOLING_*: how the tags were trained
    Names classes;
    Profiles profiles;
    Provenance provenance;

    Node nodes[MAX_NODES];
    int node_count;
    int outputs[OUTPUT_COUNT]; // node indices, or -1

    // Set by model_lay_out. Trained tensors come first, then the running statistics, so that an
    // optimiser, a teacher and a checkpoint are one loop each.
    NodeLayout layouts[MAX_NODES];
    float *values;
    size_t trained_count, value_count;
} Model;

// No nodes, outputs or classes yet.
Model *model_empty(Error *err);
// Checks the architecture against the front end and classes, and allocates zeroed values in place
// of any earlier ones.
bool model_lay_out(Model *model, Error *err);
Model *model_clone(const Model *model, Error *err);
// A copy without the training-only nodes.
Model *model_for_inference(const Model *model, Error *err);
void model_free(Model *model);

// The index of the node called `name`, or -1.
int model_find_node(const Model *model, const char *name);

// Visits every tensor: for (TensorCursor at = {0}; model_next_tensor(model, &at);)
typedef struct {
    int node, slot;
    char name[2 * NODE_NAME_SIZE]; // such as "conv0.weight"
    const Tensor *tensor;
    float *values;
} TensorCursor;
bool model_next_tensor(const Model *model, TensorCursor *at);
// Refuses NaN, infinity and negative variances, naming the tensor.
bool model_check_values(const Model *model, Error *err);
// The last of those alone, for values that are known to be finite.
bool model_check_variances(const Model *model, Error *err);

// The bytes of a model file, which the caller frees, and back.
char *model_pack(const Model *model, size_t *size, Error *err);
Model *model_unpack(const char *bytes, size_t size, Error *err);

// `name` is a path, else is looked up in $SEDPIPE_MODELS, then among the shipped models.
char *model_locate(const char *name, Error *err);
Model *model_load(const char *name, Error *err);
bool model_save(const Model *model, const char *path, Error *err);

static inline float *model_tensor(const Model *model, int node, int slot) {
    return model->values + model->layouts[node].tensors[slot].offset;
}

// Input frames per output frame.
static inline int model_stride(const Model *model) {
    return model->layouts[model->outputs[OUTPUT_FRAMES]].stride;
}

// Values per output frame of an OUTPUT_* that the model has.
static inline int model_output_width(const Model *model, int output) {
    const NodeLayout *layout = &model->layouts[model->outputs[output]];
    return layout->bands * layout->channels;
}
