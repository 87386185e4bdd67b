// What the readers of ONNX and TFLite give, and the steps from there to a model.
#pragma once

#include "import/graph.h"
#include "import/import.h"

enum { OPEN_LENGTH = -1, MAX_FILE_OPS = 1 << 15, MAX_FILE_TENSORS = 1 << 17 };

// A parsed file. It borrows the file's bytes.
typedef struct {
    Shape input; // as declared; a length may be OPEN_LENGTH
    size_t size; // bytes, with the weights that lie beside the file
    void *file;
    // Applies the network to `input`, and adds its outputs to the graph.
    bool (*apply)(void *file, Graph *graph, const Array *input);
    void (*close)(void *file);
} Network;

// Close the network even after a failure.
bool onnx_open(Network *network, const void *bytes, size_t size, const char *path, Error *err);
bool tflite_open(Network *network, const void *bytes, size_t size, Error *err);

typedef struct {
    int time, bands;
} InputAxes;

bool find_input_axes(const Shape *input, const NetworkOptions *options, InputAxes *axes,
                     Error *err);
// The model's input, as the network wants to see it.
const Array *input_array(Graph *graph, const Shape *input, const InputAxes *axes, int scaling);

typedef struct {
    int class_count;
    bool per_frame, added_sigmoid;
} ScoreOutput;

// Sets graph->model->outputs from the network's.
bool assign_outputs(Graph *graph, const NetworkOptions *options, ScoreOutput *scores);

// `other` is the same network built for another count of frames. If they differ in nothing but
// one length of some reshapes, this opens those lengths in `model` and returns true.
bool open_lengths(Model *model, const Model *other);
// Makes the model one of whole windows. A pool that spans just the window would give more rows in
// a longer one, so outputs of one row are held to their shape.
bool fix_length(Model *model, bool per_frame, Error *err);
