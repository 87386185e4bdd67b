// Appends nodes to a model. After a failure every call gives -1, so one check at the end will do.
#pragma once

#include "modelfile/model.h"

typedef struct {
    Model *model;
    Error *err;
    bool failed;
} Builder;

// Each returns the new node's index.
int build_node(Builder *builder, Node node);
int build_reduction(Builder *builder, int op, int input, Shape axes);
int build_reshape(Builder *builder, int input, Shape shape);
// To [rows][values per row]; a patch has one row.
int build_rows(Builder *builder, int input);
// Joins the columns of [rows][...] values.
int build_concat(Builder *builder, const int *inputs, int count);
