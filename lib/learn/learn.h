// Adds classes to a model, and refines its own, from a few examples; see crnn-learn(1).
#pragma once

#include <stdio.h>

#include "base/pool.h"
#include "labels/labels.h"
#include "modelfile/model.h"
#include "stream/reader.h"

typedef struct {
    const char *base, *output; // a model's name, and a path
    const char *strong, *weak; // tables; NULL for none
    LabelOptions labels;
    const char *counter_examples; // a file of them; NULL for the shipped one that suits the base
    bool saves_counter_examples;  // the output is such a file, of all the clips, and no model
} LearnOptions;

// Reads the log-mel stream, writes the output, and prints a table of held-out scores to `out`.
bool learn(const LearnOptions *options, StreamReader *reader, Pool *pool, FILE *out, Error *err);
