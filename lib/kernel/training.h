// The trainer's element-wise loops: augmentation of spectra, and the optimiser. Any count works.
#pragma once

#include <stddef.h>

#include "kernel/variant.h"

typedef struct {
    const float *gains; // dB per band
    float noise_db;     // the weight of `noise`
    float floor_db, ceiling_db;
} Colouring;

typedef struct {
    float *values, *average, *mean, *square; // the student's, the teacher's, and Adam's moments
    const float *gradient;
    float beta1, beta2, epsilon;
    float step_size;    // the rate over 1 - beta1^t
    float square_scale; // 1 / (1 - beta2^t)
    float shrink;       // what weight decay leaves
    float keep;         // the old average's part in the new one
} AdamStep;

// A step against a direction that is given, as Muon's is.
typedef struct {
    float *values, *average; // the student's and the teacher's
    const float *direction;
    float rate, shrink, keep; // the last two as in AdamStep
} PlainStep;

typedef struct {
    // Mixes two spectra as magnitudes, `a` with `weight`. A doubling of magnitude is `octave_db`.
    void (*mix)(const float *a, const float *b, size_t count, float weight, float octave_db,
                float *out);
    // Adds gains and noise to one frame, within the limits. What lies on the floor stays there.
    void (*colour)(const Colouring *colouring, const float *in, const float *noise, size_t bands,
                   float *out);
    // These update `count` values from `offset`. False if one of them is no longer finite.
    bool (*adam)(const AdamStep *step, size_t offset, size_t count);
    bool (*descend)(const PlainStep *step, size_t offset, size_t count);
} TrainingKernels;

DECLARE_VARIANTS(TrainingKernels, training_kernels);
