// Intersection-based scoring of one operating point, in psds_eval's arithmetic.
#pragma once

#include "score/roc.h"

// With DTC and GTC both at `share`.
bool intersection_tally(const References *references, int label, const EventTrack *detections,
                        double share, Tallies *tallies, Error *err);
// Adds the detections to the class's ROC as one operating point.
bool roc_add_point(Roc *roc, const References *references, int label, const EventTrack *detections,
                   const PsdsSetting *setting, Error *err);
