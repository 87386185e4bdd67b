// What changes with the step. All of it scales with the number of steps.
#pragma once

#include "train/recipe.h"

typedef struct {
    double rate;          // as a fraction of the peak
    double ramp;          // as a fraction of the weights of what a network teaches
    double teacher_keep;  // the teacher's part in its next values
    double norm_momentum; // this batch's part in the running statistics
} Schedule;

// Steps count from 0.
Schedule schedule_at(const Recipe *recipe, long long step);
