// The clips and classes that a system is scored on, and their labels.
#pragma once

#include "score/references.h"
#include "score/system.h"

typedef struct {
    Names clips, classes;
    References references;
    bool has_references;
    ClipLabels weak;  // `named` is NULL without weak labels
    EventSet *points; // the system's event lists
    int point_count;
    int missing; // clips that a file names in vain
    int unnamed; // clips that the strong labels do not name
    int late;    // events that start after their clip ends
    Error first_late;
} TestSet;

// Clips and classes are those of the system's scores. For event lists, the clips are those of the
// durations, else of the labels, and the classes are all that occur. Free the set even after a
// failure.
bool testset_create(TestSet *set, const LabelFiles *shared, const System *system, Error *err);
// Tells on stderr what was merged, skipped or left out.
void testset_report(const TestSet *set, const System *system);
void testset_free(TestSet *set);
