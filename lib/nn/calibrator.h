// Finds out on the user's audio whether a model can run at reduced precision, and which of its
// nodes are too sensitive for int8.
#pragma once

#include "base/pool.h"
#include "modelfile/model.h"
#include "stream/reader.h"

#define DEFAULT_TOLERANCE 0.005
// Scores this near to 0 or 1 in both precisions change no decision, and would dilute the error.
#define SURE_MARGIN 0.05

enum { MIN_UNSURE_SCORES = 200, MAX_CALIBRATION_BYTES = 1 << 30 };

typedef struct {
    double seconds;  // of audio
    int64_t unsure;  // scores that were compared
    double error;    // their RMS difference from fp32, in the worst kernel variant
    double largest;  // the largest difference of any score
    bool tried_int8; // else this CPU has none, and so no node is allowed it
} CalibrationReport;

// Scores the log-mel stream in fp32 and in each kernel variant up to the active one, and takes int8
// from node after node until the error is within `tolerance`. Then it marks the model; else it
// fails.
bool calibrate_model(Model *model, StreamReader *reader, double tolerance, Pool *pool,
                     CalibrationReport *report, Error *err);
