// The scores of several runs of several systems, as psds-score printed them.
#pragma once

#include <stdio.h>

#include "base/names.h"

// Zero-initialise it.
typedef struct {
    Names systems, figures;
    struct Reading {
        int system, run, figure; // runs count from 0 within their system
        double value;
    } * readings;
    size_t count, capacity;
} Runs;

// `operand` is "SYSTEM=FILE", or a file that is its own system.
bool runs_add(Runs *runs, const char *operand, Error *err);
void runs_free(Runs *runs);

// A figure over a system's runs. NAN with no runs; the deviation also with one.
typedef struct {
    double mean, deviation;
    int runs;
} Spread;

// `class` may be NULL.
Spread runs_spread(const Runs *runs, int system, const char *figure, const char *class);

// Takes from each run of the other systems the figures of the same run of `baseline`.
bool runs_subtract(Runs *runs, int baseline, Error *err);
