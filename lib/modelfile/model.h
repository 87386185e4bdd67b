// A model in memory: a graph of primitive ops, its tensors and its settings; see sedpipe-model(5).
//
//     Model *model = model_start(&front_end, window, err);            // has the input, node 0
//     Node node = node_of(OP_DENSE, 0);
//     node.width = 10;
//     int dense = model_add_node(model, "dense", &node, err);          // knows its shape at once
//     memcpy(model_tensor(model, dense, SLOT_WEIGHT), weights, size);
//     ...                                                              // outputs, classes,
//     profiles model_lay_out(model, err);
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "modelfile/ops.h"
#include "stream/frontend.h"
#include "stream/profile.h"

enum {
    MAX_NODES = 2048,
    MAX_MODEL_CLASSES = 4096,
    MAX_MODEL_WINDOW = 1 << 16, // input frames
    MAX_MODEL_VALUES = 1 << 27,
    MAX_MODEL_BYTES = 1 << 30,
};

// The named outputs. All but the tags have a row per output frame, along their first axis; in a
// model of patches, the whole value is one frame. A model has either frames or posteriors.
#define OUTPUT_CHOICES                                                                             \
    "embedding|frames|attention|cnn_frames|cnn_attention|domain|extra|posteriors|tags"
enum {
    OUTPUT_EMBEDDING,     // features, such as the CNN's output
    OUTPUT_FRAMES,        // logits per class
    OUTPUT_ATTENTION,     // logits of the weights that pool frames into tags
    OUTPUT_CNN_FRAMES,    // the same two from a head on the CNN
    OUTPUT_CNN_ATTENTION, //
    OUTPUT_DOMAIN,        // one logit, real against synthetic
    OUTPUT_EXTRA,         // other models' logits, of any width
    OUTPUT_POSTERIORS,    // scores from 0 to 1, of a network that does not end in a sigmoid
    OUTPUT_TAGS,          // per clip: scores from 0 to 1, in place of pooling the frames
    OUTPUT_COUNT
};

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

#define PRECISION_CHOICES "fp32|fast"
enum { PRECISION_FP32, PRECISION_FAST };

// See calibration.h.
typedef struct {
    int precision;      // PRECISION_*: what the model runs in by default
    double error;       // the RMS difference from fp32's scores that was measured
    Names without_int8; // nodes that take 16 bits or more
    int64_t fingerprint;
} PrecisionMark;

typedef struct {
    FrontEnd front_end;
    Scaling scaling;
    int window; // input frames in one pass
    // 0 for a network with a row of outputs every few frames. A tagger gives one frame per window,
    // or patch, and patches start this many input frames apart.
    int patch_step;
    bool fill_window; // a shorter clip, or last patch, is filled up with silence
    int min_window;   // else a clip of fewer frames than this gets margins of silence
    bool causal;      // it runs through a whole clip with its state carried, not in windows
    int pooling;      // POOLING_*: how the tags were trained
    Names classes;
    Profiles profiles;
    Provenance provenance;
    PrecisionMark calibration;

    Node *nodes;
    int node_count;
    size_t node_capacity;
    int outputs[OUTPUT_COUNT]; // node indices, or -1

    // Set by model_lay_out. Trained tensors come first, then the running statistics, so that an
    // optimiser, a teacher and a checkpoint are one loop each.
    float *values;
    size_t trained_count, value_count;
    size_t mapped_bytes; // if `values` is the model's file; see model_map
    int stride;          // input frames per output frame
} Model;

// No nodes, outputs or classes yet.
Model *model_empty(Error *err);
// The same with the input node, no scaling and mean pooling.
Model *model_start(const FrontEnd *front_end, int window, Error *err);
// Appends a copy of `node`, checked and shaped, with zeroed parameters. Returns its index, or -1.
// A name is letters, digits and _; NULL makes one from the op's. model->nodes may move.
int model_add_node(Model *model, const char *name, const Node *node, Error *err);
// The same for a reader of files: the parameters have no memory until the model is laid out.
int model_declare_node(Model *model, const char *name, const Node *node, Error *err);
// Checks the whole model, shapes its nodes anew and gathers the tensors into `values`. A tensor
// keeps its values unless its size has changed; then it is zeroed.
bool model_lay_out(Model *model, Error *err);
// Removes the nodes that no output depends on, and lays the rest out.
bool model_prune(Model *model, Error *err);
// Sets needed[node_count] for the nodes that some outputs depend on: a bit per OUTPUT_*.
void model_find_needed(const Model *model, unsigned outputs, bool *needed);
// Gives shapes[node_count] for an input of so many frames; false if the network cannot take it.
bool model_shapes(const Model *model, int frames, Shape *shapes);

// Of a model that is laid out.
Model *model_clone(const Model *model, Error *err);
// A copy without the training-only nodes.
Model *model_for_inference(const Model *model, Error *err);
void model_free_values(Model *model);
void model_free(Model *model);

// The index of the node called `name`, or -1.
int model_find_node(const Model *model, const char *name);
// OUTPUT_FRAMES or OUTPUT_POSTERIORS, whichever the model has.
int model_score_output(const Model *model);
// Input frames per output frame.
int model_stride(const Model *model);
// Input frames between a patch's start and that of the output frame in its middle.
int model_lead(const Model *model);
// Values per output frame of an OUTPUT_* that the model has.
int model_output_width(const Model *model, int output);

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
// The same, but the tensors may stay in the mapped file, where they are read-only and not laid out.
// Such a model serves only to create a network for inference.
Model *model_map(const char *name, Error *err);
bool model_save(const Model *model, const char *path, Error *err);

static inline float *model_tensor(const Model *model, int node, int slot) {
    const Tensor *tensor = &model->nodes[node].tensors[slot];
    return tensor->pending || !model->values ? tensor->pending : model->values + tensor->offset;
}
