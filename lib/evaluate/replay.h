// Runs the post-processing of the filters on posteriors in memory.
#pragma once

#include "score/events.h"
#include "score/posteriors.h"

// Copies `count` classes from `first` on to `smooth`, as posterior-smooth would leave them.
// `settings` has one entry for each of those. Free `smooth` even after a failure, and before
// `posteriors`, whose names it borrows.
bool replay_smoothing(const Posteriors *posteriors, int first, int count,
                      const ClassSettings *settings, Posteriors *smooth, Error *err);

// Replaces the events in `detections` with those that thresh-events would find under the header's
// decisions. Without any, the threshold is 0.5.
bool replay_decisions(const Posteriors *posteriors, EventSet *detections, Error *err);
