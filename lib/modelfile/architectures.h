// The papers' networks as data.
#pragma once

#include "modelfile/model.h"

#define ARCHITECTURE_CHOICES "crnn|dacrnn|tiny"
enum {
    ARCHITECTURE_CRNN,   // the DCASE2021 baseline, which the MPR paper uses
    ARCHITECTURE_DACRNN, // 13 convolutions
    ARCHITECTURE_TINY,   // the baseline's shape at width 16, for quick trials
};

typedef struct {
    int architecture;
    double dropout;
    bool cnn_head, discriminator; // training-only branches from the CNN's output
} Blueprint;

// A model with zeroed values, a 10 s filled window, min-max scaling and the default profiles.
Model *model_create(const Blueprint *blueprint, const FrontEnd *front_end, const Names *classes,
                    Error *err);
