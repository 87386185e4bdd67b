#include "import/import.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "import/network.h"
#include "modelfile/architectures.h"

enum { CLIP_SECONDS = 10 };
// Room for constants: this much, and so many times the file's size.
enum { BASE_BUDGET = 64 << 20, BUDGET_PER_BYTE = 16 };
// Frames longer than this are not smoothed by default.
#define LONGEST_SMOOTHED_FRAME 0.1
#define MEDIAN_SECONDS 0.45

NetworkFormat network_format(const void *bytes, size_t size) {
    const char *text = bytes;
    uint64_t length = UINT64_MAX;
    if (size >= 8 && memcmp(text + 4, "TFL3", 4) == 0)
        return FORMAT_TFLITE;
    if (size > sizeof length)
        memcpy(&length, bytes, sizeof length);
    if (length <= UINT32_MAX && text[sizeof length] == '{')
        return FORMAT_SAFETENSORS;
    if (size > 4 && memcmp(text, "PK\3\4", 4) == 0)
        return FORMAT_SAFETENSORS; // a PyTorch checkpoint, which that reader explains
    return size && text[0] == 8 ? FORMAT_ONNX : FORMAT_UNKNOWN; // field 1, the format's version
}

typedef struct {
    Network network;
    InputAxes axes;
    const NetworkOptions *options;
} Import;

// Free the graph even after a failure.
static bool build(const Import *import, int frames, Graph *graph, ScoreOutput *scores, Error *err) {
    const Network *network = &import->network;
    *graph = (Graph){.err = err, .budget = BASE_BUDGET + BUDGET_PER_BYTE * network->size};
    graph->model = model_start(&import->options->front_end, frames, err);
    if (!graph->model)
        return false;
    const Array *x = input_array(graph, &network->input, &import->axes, import->options->scaling);
    return x && network->apply(network->file, graph, x) &&
           assign_outputs(graph, import->options, scores);
}

// The other lengths differ in their remainders too, which padding may depend on.
static bool takes_any_length(const Import *import, Model *model) {
    const int window = model->window;
    const int lengths[] = {window + 1, window + window / 2 + 3, 2 * window + 6};
    bool flexible = true;
    for (size_t i = 0; flexible && i < COUNT_OF(lengths); i++) {
        Graph other;
        Error ignored;
        flexible = build(import, lengths[i], &other, &(ScoreOutput){0}, &ignored) &&
                   open_lengths(model, other.model);
        graph_free(&other);
    }
    return flexible;
}

static int default_patch_step(const Model *model) {
    const FrontEnd *front_end = &model->front_end;
    if (front_end->patch == model->window)
        return front_end->patch_hop;
    // Centred frames include both ends of a clip, so neighbouring windows share one.
    bool spans_seconds = (int64_t)(model->window - 1) * front_end->hop % front_end->rate == 0;
    bool shares_frame = !front_end->uncentred && (spans_seconds || !model->fill_window);
    return MAX(model->window - shares_frame, 1);
}

static bool set_timing(Model *model, const NetworkOptions *options, bool per_frame, Error *err) {
    if (per_frame)
        return !options->patch_step ||
               FAIL(err, "it gives scores per frame, so --patch-step does not apply");
    model->patch_step = options->patch_step ? options->patch_step : default_patch_step(model);
    if (model->front_end.patch == model->window)
        model->front_end.patch_hop = model->patch_step;
    return true;
}

static bool set_classes(Model *model, const Names *names, int count, Error *err) {
    if (names && names->count != count)
        return FAIL(err, "it scores %d classes, but %d are named", count, names->count);
    if (count > MAX_MODEL_CLASSES)
        return FAIL(err, "it scores %d classes; the limit is %d", count, MAX_MODEL_CLASSES);
    if (names)
        return names_copy(&model->classes, names, err);
    for (int c = 0; c < count; c++) {
        char name[32];
        snprintf(name, sizeof name, NUMBERED_CLASS "%d", c + 1);
        if (names_add(&model->classes, name, err) < 0)
            return false;
    }
    return true;
}

static bool set_profiles(Model *model, Error *err) {
    double frame = (double)model_stride(model) * model->front_end.hop / model->front_end.rate;
    bool smoothed = frame <= LONGEST_SMOOTHED_FRAME;
    profiles_free(&model->profiles);
    if (!profiles_default(&model->profiles, model->classes.count,
                          smoothed ? MEDIAN_SECONDS : 3 * frame, err))
        return false;
    model->profiles.preferred = smoothed;
    return true;
}

static Model *convert(const Import *import, bool *added_sigmoid, Error *err) {
    const NetworkOptions *options = import->options;
    const FrontEnd *front_end = &options->front_end;
    int fixed = import->network.input.dims[import->axes.time], window = options->window;
    if (fixed != OPEN_LENGTH && window && window != fixed) {
        error_set(err, "it takes %d frames, so --input-frames cannot be %d", fixed, window);
        return NULL;
    }
    if (fixed != OPEN_LENGTH)
        window = fixed;
    else if (!window)
        window = 1 + CLIP_SECONDS * front_end->rate / front_end->hop;
    if (window < 1 || window > MAX_MODEL_WINDOW) {
        error_set(err, "a window of %d frames; a model has 1 to %d", window, MAX_MODEL_WINDOW);
        return NULL;
    }

    Graph graph;
    ScoreOutput scores;
    Model *result = NULL;
    if (!build(import, window, &graph, &scores, err))
        goto done;
    Model *model = graph.model;
    bool flexible = fixed == OPEN_LENGTH && takes_any_length(import, model);
    if (!flexible && !fix_length(model, scores.per_frame, err))
        goto done;
    if (options->scaling != INPUT_UNSCALED)
        model->scaling = (Scaling){.kind = SCALING_MINMAX};
    if (!set_timing(model, options, scores.per_frame, err) ||
        !set_classes(model, options->classes, scores.class_count, err))
        goto done;
    if (!model_prune(model, err) || !model_check_values(model, err) || !set_profiles(model, err))
        goto done;
    *added_sigmoid = scores.added_sigmoid;
    result = model;
    graph.model = NULL;
done:
    graph_free(&graph);
    return result;
}

Model *network_import(const void *bytes, size_t size, const NetworkOptions *options,
                      bool *added_sigmoid, Error *err) {
    Import import = {.options = options};
    Network *network = &import.network;
    Model *model = NULL;
    bool opened = network_format(bytes, size) == FORMAT_TFLITE
                      ? tflite_open(network, bytes, size, err)
                      : onnx_open(network, bytes, size, options->path, err);
    if (opened && find_input_axes(&network->input, options, &import.axes, err))
        model = convert(&import, added_sigmoid, err);
    if (network->file)
        network->close(network->file);
    return model;
}
