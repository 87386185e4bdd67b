// The figure that tuning maximises, for some of the classes.
#pragma once

#include "score/statistics.h"

#define F1_CHOICES "collar_f1|segment_f1|intersection_f1|tag_f1"
#define METRIC_CHOICES F1_CHOICES "|psds1|psds2"
enum { METRIC_COLLAR, METRIC_SEGMENT, METRIC_INTERSECTION, METRIC_TAG, METRIC_PSDS1, METRIC_PSDS2 };

// `scores` holds the references' classes from `first` on.
typedef struct {
    const References *references;
    const ClipLabels *weak; // for METRIC_TAG: a clip is tagged with the classes of its events
    const Criteria *criteria;
    int first;
    Posteriors scores;
} ClassSubset;

// Both give NAN if none of the classes has references.
// The macro F1 with one decision for all of the subset's classes, which it puts in their header.
bool objective_f1(ClassSubset *subset, int metric, Decision decision, double *value, Error *err);
// Over all thresholds.
bool objective_psds(const ClassSubset *subset, int metric, double *value, Error *err);
