// Distillation through extra outputs: a training-only head learns all the logits of other models,
// whatever their classes are, so that the layers below it learn what those models know.
#pragma once

#include "base/options.h"
#include "train/corpus.h"

// Reads one posterior stream per model, and gives each clip that it names its scores as logits:
// less each class's mean, and of variance 1 in all. *width is the sum of the models' classes. A
// name that matches no clip is added to *missing, or is an error if that is NULL.
bool extra_targets_read(const TextList *paths, Corpus *corpus, int *width, int *missing,
                        Error *err);

// `scale` times the sum over the example's frames of the mean squared error. The outputs are
// averaged over each frame of the other model first. `outputs` and `gradient`: [frames][width]
double extra_loss(const Example *example, const float *outputs, int width, double scale,
                  float *gradient);
