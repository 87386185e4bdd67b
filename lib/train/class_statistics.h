// How much of each class the strong labels hold, and the settings that follow from that.
#pragma once

#include "train/clip.h"
#include "train/recipe.h"

typedef struct {
    int classes;
    double *seconds, *events; // per class; one allocation, in that order
} ClassStatistics;

bool class_statistics_init(ClassStatistics *statistics, int classes, Error *err);
void class_statistics_free(ClassStatistics *statistics);
void class_statistics_add(ClassStatistics *statistics, const Clip *clip);

// Gives the model the recipe's median lengths and tag gate.
bool class_statistics_set_profiles(const ClassStatistics *statistics, const Recipe *recipe,
                                   Model *model, Error *err);
