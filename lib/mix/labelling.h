// From where sounds were placed to a scene's strong labels.
#pragma once

#include "mix/scene.h"

// Notes that the class sounds from sample `start` up to `end`.
bool label_span(Scene *scene, const MixSettings *settings, const char *label, int start, int end,
                Error *err);
// Whether a label overlaps those samples.
bool is_labelled(const Scene *scene, const MixSettings *settings, int start, int end);
// Joins each class's labels that overlap or lie close, and sorts all by onset.
void finish_labels(Scene *scene, const MixSettings *settings);
