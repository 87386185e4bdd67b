// What crnn-learn tells its user about the result.
#pragma once

#include <stdio.h>

#include "learn/calibrate.h"

// A table with a row per taught class.
void print_held_out(FILE *out, const Examples *examples, const Calibration *calibrations,
                    int count);
// Reports the examples whose held-out scores contradict their labels.
void report_doubts(const Examples *examples, const Rows *rows, const Heads *heads,
                   const Calibration *calibrations, int count);
