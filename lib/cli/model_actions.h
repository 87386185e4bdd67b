// The actions of crnn-model.
#pragma once

#include "import/request.h"

typedef struct {
    bool json, as_default;
    const char *output, *class_file;
    int architecture, preset, threads;
    double tolerance;
    Names classes;
    ImportRequest request;
    const Command *command;
    char **operands; // after the action's name
    int operand_count;
    Model *model;
    FILE *out; // for text
} ModelJob;

// What an action does with models. The first operand is the one read, the last the file made.
typedef enum { READS, CONVERTS, IMPORTS, MAKES, EDITS } ModelUse;

typedef struct {
    const char *name;
    bool (*run)(ModelJob *job, Error *err);
    ModelUse use;
    int operand_count;
    const char *options[5]; // that it takes, beside IMPORT_OPTIONS if it imports
    bool takes_more;        // any number of further inputs, after those operands
} ModelAction;

// NULL if there is none of this name.
const ModelAction *model_action_find(const char *name);
