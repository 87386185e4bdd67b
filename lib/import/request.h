// The command line of crnn-model import, and the reader that it leads to.
#pragma once

#include "audio/frontend_options.h"
#include "import/import.h"

typedef struct {
    const char *prefix; // of a safetensors file's names
    NetworkOptions network;
    FrontEndOptions front_end;
} ImportRequest;

// Rows of an Option table, which fill the ImportRequest at `r`. All but the first are for ONNX and
// TFLite alone.
// clang-format off
#define IMPORT_OPTIONS(r) \
    OPTION_TEXT(0, "prefix", "TEXT", &(r)->prefix, \
                "import the safetensors whose names start with TEXT (default: found)"), \
    OPTION_TEXT(0, "input-axes", "LETTERS", &(r)->network.axes, \
                "the input's axes, such as 11tf: t time, f bands, 1 others (default: found)"), \
    OPTION_INT(0, "input-frames", "N", &(r)->network.window, 1, MAX_MODEL_WINDOW, \
               "frames that the network hears at once (default: the file's, or 10 s)"), \
    OPTION_INT(0, "patch-step", "N", &(r)->network.patch_step, 1, MAX_MODEL_WINDOW, \
               "frames between a tagger's patches (default: the preset's, or no overlap)"), \
    OPTION_CHOICE(0, "scaling", INPUT_SCALING_CHOICES, &(r)->network.scaling, \
                  "scale each window to 0..1 or -1..1 for the network (default: none)"), \
    OPTION_TEXT(0, "scores", "OUTPUT", &(r)->network.scores, \
                "the network's output that scores the classes (default: found)"), \
    OPTION_CHOICE(0, "score-type", SCORE_TYPE_CHOICES, &(r)->network.score_type, \
                  "what the network's scores are (default: auto)"), \
    OPTION_TEXT(0, "tags", "OUTPUT", &(r)->network.tags, \
                "the network's output with scores per clip, or none (default: found)"), \
    OPTION_TEXT(0, "embedding", "OUTPUT", &(r)->network.embedding, \
                "the network's output with features, or none (default: found)"), \
    FRONT_END_OPTIONS(&(r)->front_end)
// clang-format on

// Where IMPORT_OPTIONS starts in the command's table, which it must end.
int first_import_option(const Command *command);
// Reads a model from a safetensors, ONNX or TFLite file, and reports what it had to assume.
// `classes` may be empty; `preset` counts if the command was given one.
Model *import_file(const char *path, const ImportRequest *request, const Command *command,
                   int preset, const Names *classes, Error *err);
