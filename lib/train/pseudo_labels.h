// The teacher's post-processed output as labels, for mixup over all clips.
#pragma once

#include "nn/network.h"
#include "train/example.h"

// Gives each example without events the frames of `teacher`, which has run on the examples:
// binarised, tag-gated, and smoothed by the model's preferred profile. Tags that an example has are
// kept, and gate in place of the teacher's. Pseudo-labels get the loss weight `weight`. `scratch`
// is [outputs][classes].
bool pseudo_label(const Model *model, const Pass *teacher, double weight, float *scratch,
                  Example *examples, int count, Error *err);
