// How much of each class the strong labels hold, and the settings that follow from that.
#pragma once

#include "train/clip.h"
#include "train/recipe.h"

typedef struct {
    int classes;
    double *seconds, *events; // per class; one allocation, in that order
} Census;

bool census_init(Census *census, int classes, Error *err);
void census_free(Census *census);
void census_add(Census *census, const Clip *clip);

// Gives the model the recipe's median lengths and tag gate.
bool census_set_profiles(const Census *census, const Recipe *recipe, Model *model, Error *err);
