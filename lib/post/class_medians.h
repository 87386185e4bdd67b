// Class-wise median lengths from the durations of labelled events (Hao et al. 2022).
#pragma once

#include "labels/labels.h"
#include "stream/profile.h"

// The paper gives no factor; this one is ours.
#define DEFAULT_MEDIAN_SHARE (1.0 / 3)

// `seconds` as the nearest odd number of frames of `period`, in seconds.
double median_length_near(double seconds, double period);

// Gives each class a median of `share` times its events' mean duration, as the nearest odd number
// of frames. A class without events gets that of all events together.
bool class_medians(const Labels *labels, const Names *classes, double share, double period,
                   ClassSettings *settings, Error *err);
