// Event-based scoring: a detection hits a reference when both of its ends are close enough.
#pragma once

#include "score/references.h"
#include "score/tally.h"

typedef struct {
    double seconds; // around the onset, and at least around the offset
    double share;   // of the reference's length, around the offset
} Collar;

typedef struct {
    Tallies *all, *isolated, *overlapping; // the last two may both be NULL
} CollarTallies;

// Which events are paired, by their position in the track. Zero-initialise it.
typedef struct {
    int *of_reference, *of_detection; // the partner + 1, or 0
} Pairs;

// Pairs as many of one class's detections with references as can be, and tallies them.
bool collar_tally(const References *references, int label, const EventTrack *detections,
                  Collar collar, CollarTallies tallies, Pairs *pairs, Error *err);
// Tallies as hits the unpaired detections that would pair with an unpaired reference of another
// class. `pairs` has an entry per class.
bool collar_substitutions(const References *references, const EventSet *detections, Collar collar,
                          const Pairs *pairs, Tallies *substitutions, Error *err);
void pairs_free(Pairs *pairs);
