// Segment-based scoring: in which stretches of a fixed length a class is active.
#pragma once

#include "score/references.h"
#include "score/tally.h"

bool segment_tally(const References *references, int label, const EventTrack *detections,
                   double seconds, Tallies *tallies, Error *err);
// Tallies as hits, over all segments, the lesser of the numbers of true and of detected classes.
// That is the hits plus the substitutions.
bool segment_pairings(const References *references, const EventSet *detections, double seconds,
                      Tallies *pairings, Error *err);
