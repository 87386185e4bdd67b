// The settings that turn audio into log-mel frames. They travel in stream headers and models.
#pragma once

#include "base/error.h"

#define WINDOW_CHOICES "hamming|hann"
enum { WINDOW_HAMMING, WINDOW_HANN };

#define PRESET_CHOICES "dcase|dacrnn"
enum { PRESET_DCASE, PRESET_DACRNN };

typedef struct {
    int rate;      // Hz
    int fft;       // samples in the window and the transform
    int hop;       // samples
    int window;    // WINDOW_*
    bool periodic; // else the window is symmetric
    int bands;     // HTK mel triangles with peak 1
    double low_hz, high_hz;
    int power; // 1 sums magnitudes, 2 their squares
    double floor_db, ceiling_db;
} FrontEnd;

FrontEnd frontend_preset(int preset);
// Checks ranges and limits, naming the field.
bool frontend_check(const FrontEnd *front_end, Error *err);
// Fails with the first field that differs, and both values.
bool frontend_match(const FrontEnd *got, const FrontEnd *wanted, Error *err);
