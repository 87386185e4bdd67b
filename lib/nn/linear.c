#include "nn/linear.h"

#include <string.h>

Linear linear_lay_out(int inputs, int outputs, Dtype dtype, float bound, Bump *bump) {
    const int depth = ROUND_UP(inputs, PANEL), columns = ROUND_UP(outputs, PANEL);
    Linear linear = {inputs, outputs,
                     .packed = {NULL, depth, columns, depth == inputs ? dtype : DTYPE_FP32, bound}};
    linear.packed.values = bump_alloc(bump, packed_size(depth, columns, linear.packed.dtype));
    linear.bias = bump_alloc(bump, columns);
    linear.panel = bump_alloc(bump, linear.packed.dtype == DTYPE_FP32 ? 0 : (size_t)depth * PANEL);
    return linear;
}

void linear_pack(const Linear *linear, int taps, ColumnSource *source, const void *context) {
    const int depth = linear->packed.depth, channels = linear->inputs / taps;
    Packed panel = linear->packed;
    panel.columns = PANEL;
    for (int first = 0; first < linear->packed.columns; first += PANEL) {
        panel.values = linear->packed.values + packed_size(depth, first, panel.dtype);
        float *floats = panel.dtype == DTYPE_FP32 ? panel.values : linear->panel; // [depth][PANEL]
        memset(floats, 0, (size_t)depth * PANEL * sizeof(float));
        for (int j = 0; j < PANEL; j++) {
            Column column = first + j < linear->outputs ? source(context, first + j) : (Column){0};
            linear->bias[first + j] = column.bias;
            for (int tap = 0; column.weights && tap < taps; tap++)
                for (int c = 0; c < channels; c++)
                    floats[(tap * channels + c) * PANEL + j] =
                        column.weights[c * taps + tap] * column.scale;
        }
        if (panel.dtype != DTYPE_FP32)
            packed_fill(&panel, floats, PANEL, 1);
    }
}

Gemm linear_gemm(const Linear *linear, const float *in, int rows, float *out, float *scratch) {
    Gemm gemm = converted_gemm(&linear->packed, in, rows, out, scratch);
    if (gemm.dtype == DTYPE_FP32)
        gemm.a_row = gemm.depth = linear->inputs;
    gemm.bias = linear->bias;
    gemm.c_row = linear->outputs;
    gemm.spare = gemm.columns - linear->outputs;
    return gemm;
}
