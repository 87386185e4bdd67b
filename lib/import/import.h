// Makes a model of a network in an ONNX or TFLite file; see crnn-model(1).
#pragma once

#include "modelfile/model.h"

#define INPUT_SCALING_CHOICES "none|minmax|signed-minmax"
enum { INPUT_UNSCALED, INPUT_MINMAX, INPUT_SIGNED_MINMAX };

#define SCORE_TYPE_CHOICES "auto|logits|softmax-logits|probabilities"
enum { SCORES_AUTO, SCORES_LOGITS, SCORES_SOFTMAX_LOGITS, SCORES_PROBABILITIES };

// What is 0 or NULL is found from the file, but for the front end.
typedef struct {
    FrontEnd front_end;
    const char *path;     // of the file, since ONNX may keep weights beside it
    const Names *classes; // in the order of the scores
    const char *axes;     // a letter per axis of the input: t for time, f for bands, 1 for others
    int scaling;          // INPUT_*
    int window, patch_step;
    const char *scores, *tags, *embedding; // names of outputs; the last two may be "none"
    int score_type;                        // SCORES_*
} NetworkOptions;

typedef enum { FORMAT_SAFETENSORS, FORMAT_ONNX, FORMAT_TFLITE, FORMAT_UNKNOWN } NetworkFormat;

NetworkFormat network_format(const void *bytes, size_t size);
// Takes ONNX and TFLite. *added_sigmoid tells that scores were taken for logits without being told.
Model *network_import(const void *bytes, size_t size, const NetworkOptions *options,
                      bool *added_sigmoid, Error *err);

// Reads a name per line, or a table with a display_name column, such as AudioSet's class map.
bool class_file_read(const char *path, Names *classes, Error *err);
