// The papers' networks as data.
#pragma once

#include "modelfile/model.h"

#define ARCHITECTURE_CHOICES "crnn|dacrnn|tiny"
enum {
    ARCHITECTURE_CRNN,   // the DCASE2021 baseline, which the MPR paper uses
    ARCHITECTURE_DACRNN, // 13 convolutions
    ARCHITECTURE_TINY,   // the baseline's shape at width 16, for quick trials
};

#define BASELINE_DROPOUT 0.5

typedef struct {
    int architecture;
    double dropout;
    bool cnn_head, discriminator; // training-only branches from the CNN's output
    int extra_width;              // of a training-only head beside that of the classes, or 0
    int width; // of the widest convolutions and the GRUs, in multiples of 16; 0 for the usual one
    int bases; // and `temperature` are those of a Block, for every convolution but the first
    double temperature;
} Blueprint;

// A model with zeroed values, a 10 s filled window, min-max scaling and the default profiles.
Model *model_create(const Blueprint *blueprint, const FrontEnd *front_end, const Names *classes,
                    Error *err);
// The length in seconds of the baseline's median filter, at this model's frame rate.
double default_median(const Model *model);
// Appends the training-only branches that the blueprint asks for; model_lay_out must follow.
bool model_add_branches(Model *model, const Blueprint *blueprint, Error *err);

#define NUMBERED_CLASS "class_"
enum { DESED_CLASSES = 10 };
// Adds DESED's names if there are as many classes, else class_1, class_2 and so on.
bool name_classes(Names *classes, int count, Error *err);
