// A gated block on one input channel, pooled 2x2, in a single pass. The gate's linear part is
// linear in the 3x3 patch, so it is a second convolution, and no image of either is stored. Each
// pooled square is a tile of Winograd's F(2x2, 3x3), which has 16 positions.
#pragma once

#include "kernel/convolution.h"

enum { STEM_SIDE = 4, STEM_POSITIONS = STEM_SIDE * STEM_SIDE };

typedef struct {
    int bands, channels; // channels in multiples of 16
    bool approximate;    // the sigmoid need only be as good as bf16
    float *weights; // [channels / PANEL][STEM_POSITIONS + 1][2][PANEL]: z, linear; the biases last
    int missing_rows; // 0, or 1 for filters without the next row
} Stem;

typedef struct {
    // padded [STEM_SIDE][stem_padded_bands] to out [bands / 2][channels]
    void (*pooled_row)(const Stem *stem, const float *padded, float *out);
} StemKernels;

DECLARE_VARIANTS(StemKernels, stem_kernels);

// A zero before the bands, and enough after them to read whole vectors.
static inline size_t stem_padded_bands(int bands) {
    return ROUND_UP(bands, 2 * PANEL) + PANEL;
}

static inline size_t stem_weight_count(const Stem *stem) {
    return (size_t)(STEM_POSITIONS + 1) * 2 * stem->channels;
}

static inline float *stem_column(const Stem *stem, int channel) {
    return stem->weights + channel / PANEL * (STEM_POSITIONS + 1) * 2 * PANEL + channel % PANEL;
}

// z = filters [channels][taps] * scale + bias, and its gate is gate [channels][channels] z +
// gate_bias.
void stem_pack(const Stem *stem, const float *filters, const float *scale, const float *bias,
               const float *gate, const float *gate_bias);

// Takes the rows from `first` up to `end` of image [frames][bands], in pairs, to the rows from
// first / 2 on of out [][bands / 2][channels]. `scratch` holds STEM_SIDE * stem_padded_bands
// floats.
void stem_forward(const Stem *stem, const float *image, int frames, int first, int end, float *out,
                  float *scratch);
