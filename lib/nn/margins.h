// A network that learned from sounds within longer recordings misses one that fills a short clip:
// it never hears it start or stop. These functions estimate the frames that the clip's audio would
// give with silence on both sides.
#pragma once

#include "modelfile/model.h"

// The frames that go on each side of a clip of `frames`; 0 unless it is shorter than min_window.
int margin_frames(const Model *model, int frames);
// logmel [frames][bands] to out [margin + frames + margin][bands].
void add_margins(const FrontEnd *front_end, const float *logmel, int frames, int margin,
                 float *out);
