// The functions that the table of ops points to. Internal to lib/modelfile.
#pragma once

#include "modelfile/ops.h"

typedef bool ShapeRule(const Node *node, const Shape *const *in, Shape *out, Error *err);
ShapeRule same_shape, constant_shape, conv_shape, dense_shape, matmul_shape, gru_shape,
    same_shape_with_axis, broadcast_shape, pool_shape, reduce_shape, reshape_shape, transpose_shape,
    concat_shape, slice_shape, pad_shape, repeat_shape;

typedef void ParameterRule(const Node *node, const Shape *in, Tensor *tensors);
ParameterRule constant_parameters, conv_parameters, dense_parameters, gru_parameters,
    norm_parameters;

typedef void Reference(const Operands *operands);
Reference constant_reference, conv_reference, dense_reference, matmul_reference, gru_reference,
    batch_norm_reference, layer_norm_reference, scalar_reference, pool_reference, reduce_reference,
    softmax_reference, copy_reference, transpose_reference, concat_reference, reindex_reference;
