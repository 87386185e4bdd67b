#include "learn/builder.h"

#include <string.h>

int build_node(Builder *builder, Node node) {
    const int index =
        builder->failed ? -1 : model_add_node(builder->model, NULL, &node, builder->err);
    builder->failed = index < 0;
    return index;
}

int build_reduction(Builder *builder, int op, int input, Shape axes) {
    Node node = node_of(op, input);
    node.list = axes;
    return build_node(builder, node);
}

int build_reshape(Builder *builder, int input, Shape shape) {
    return build_reduction(builder, OP_RESHAPE, input, shape);
}

int build_rows(Builder *builder, int input) {
    return build_reshape(builder, input, (Shape){2, {builder->model->patch_step ? 1 : 0, -1}});
}

int build_concat(Builder *builder, const int *inputs, int count) {
    Node node = node_of(OP_CONCAT, -1);
    node.axis = 1;
    node.input_count = count;
    memcpy(node.inputs, inputs, count * sizeof *inputs);
    return build_node(builder, node);
}
