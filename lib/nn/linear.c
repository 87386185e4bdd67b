#include "nn/linear.h"

#include <string.h>

#include "kernel/convert.h"

Linear linear_lay_out(int inputs, int outputs, Dtype dtype, float bound, Bump *bump) {
    const int depth = ROUND_UP(inputs, PANEL), columns = ROUND_UP(outputs, PANEL);
    Linear linear = {
        inputs, outputs, inputs,
        .packed = {NULL, depth, columns, depth == inputs ? dtype : DTYPE_FP32, .bound = bound}};
    linear.packed.values = bump_alloc(bump, packed_size(depth, columns, linear.packed.dtype));
    linear.bias = bump_alloc(bump, columns);
    linear.panel = bump_alloc(bump, linear.packed.dtype == DTYPE_FP32 ? 0 : (size_t)depth * PANEL);
    return linear;
}

void linear_pack(const Linear *linear, int taps, ColumnSource *source, const void *context) {
    const Packed *packed = &linear->packed;
    for (int first = 0; first < packed->columns; first += PANEL) {
        Columns columns = {.channels = linear->given_inputs / taps, taps};
        for (int j = 0; j < PANEL; j++) {
            Column column = first + j < linear->outputs ? source(context, first + j) : (Column){0};
            linear->bias[first + j] = column.bias;
            columns.values[j] = column.weights;
            columns.scales[j] = column.scale;
        }
        float *floats = packed->dtype == DTYPE_FP32
                            ? packed->values + packed_size(packed->depth, first, DTYPE_FP32)
                            : linear->panel;
        KERNELS(convert_kernels)->gather(&columns, floats);
        memset(floats + (size_t)linear->given_inputs * PANEL, 0,
               (size_t)(packed->depth - linear->given_inputs) * PANEL * sizeof(float));
        packed_set_panel(packed, first, floats);
    }
}

Gemm linear_gemm(const Linear *linear, const float *in, int groups, int rows, float *out,
                 float *scratch) {
    Gemm gemm = converted_gemm(&linear->packed, in, groups, rows, out, scratch);
    if (gemm.dtype == DTYPE_FP32)
        gemm.a_row = gemm.depth = linear->inputs;
    gemm.bias = linear->bias;
    gemm.c_row = linear->outputs;
    gemm.spare = gemm.columns - linear->outputs;
    return gemm;
}
