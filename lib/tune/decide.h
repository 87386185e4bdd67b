// Searches for the decision settings that give the best F1.
#pragma once

#include "tune/objective.h"

// The papers' 0.01, 0.03, ... 0.99, and then 0.5, so that no result is worse than the default.
enum { SCAN_THRESHOLDS = 51 };
double scan_threshold(int index);

typedef struct {
    Decision decision;
    double f1;
} Choice;

// Tries each threshold alone, and keeps its F1 in `curve`. Ties go to the one nearest 0.5.
bool choose_threshold(ClassSubset *subset, int metric, double curve[SCAN_THRESHOLDS],
                      Choice *choice, Error *err);
// Improves the choice by changing the threshold, the release, the merge gap and the minimum
// duration in turn, until none of them helps.
bool refine_choice(ClassSubset *subset, int metric, Choice *choice, Error *err);
