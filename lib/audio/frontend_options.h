// The command-line options that change single settings of a front end.
#pragma once

#include "base/options.h"
#include "stream/frontend.h"

typedef struct {
    FrontEnd values;
    int symmetry, frames; // positions in their choices
} FrontEndOptions;

// Rows of an Option table, which fill the FrontEndOptions at `o`.
// clang-format off
#define FRONT_END_OPTIONS(o) \
    OPTION_INT(0, "resample", "HZ", &(o)->values.rate, 1000, 768000, \
               "sample rate at which the audio is analysed"), \
    OPTION_REAL(0, "preemphasis", "FACTOR", &(o)->values.preemphasis, 0, 1, \
                "subtract FACTOR times each sample from the next"), \
    OPTION_INT(0, "fft", "N", &(o)->values.fft, 2, 65536, "samples in the Fourier transform"), \
    OPTION_INT(0, "window-length", "N", &(o)->values.window_length, 1, 65536, \
               "samples in the window, at most those of the transform"), \
    OPTION_INT(0, "hop", "N", &(o)->values.hop, 1, 65536, "samples between frames"), \
    OPTION_CHOICE(0, "window", WINDOW_CHOICES, &(o)->values.window, "window shape"), \
    OPTION_CHOICE(0, "symmetry", "symmetric|periodic", &(o)->symmetry, "window symmetry"), \
    OPTION_CHOICE(0, "frames", "centred|uncentred", &(o)->frames, \
                  "whether frame i is centred on sample i * hop or starts there"), \
    OPTION_INT(0, "patch", "N", &(o)->values.patch, 0, 65536, \
               "run uncentred frames over the clip's end to suit patches of N frames"), \
    OPTION_INT(0, "patch-hop", "N", &(o)->values.patch_hop, 1, 65536, "frames between patches"), \
    OPTION_INT(0, "bands", "N", &(o)->values.bands, 1, 1024, "number of mel bands"), \
    OPTION_CHOICE(0, "mel-bank", MEL_BANK_CHOICES, &(o)->values.mel_bank, \
                  "mel filters as in torchaudio (htk), Kaldi, or librosa (slaney)"), \
    OPTION_REAL(0, "low-hz", "HZ", &(o)->values.low_hz, 0, 384000, \
                "lower edge of the first band"), \
    OPTION_REAL(0, "high-hz", "HZ", &(o)->values.high_hz, 0, 384000, \
                "upper edge of the last band"), \
    OPTION_INT(0, "power", "N", &(o)->values.power, 1, 2, \
               "bands sum magnitudes (1) or their squares (2)"), \
    OPTION_CHOICE(0, "logarithm", LOGARITHM_CHOICES, &(o)->values.logarithm, \
                  "give bands in decibels, or as (ln(x + epsilon) + offset) * scale"), \
    OPTION_REAL(0, "floor-db", "DB", &(o)->values.floor_db, -300, 300, \
                "least value of a band in decibels"), \
    OPTION_REAL(0, "ceiling-db", "DB", &(o)->values.ceiling_db, -300, 300, \
                "greatest value of a band in decibels"), \
    OPTION_REAL(0, "log-epsilon", "X", &(o)->values.log_epsilon, 1e-30, 1000, \
                "added to a band before the natural logarithm"), \
    OPTION_REAL(0, "log-offset", "X", &(o)->values.log_offset, -1000, 1000, \
                "added after the natural logarithm"), \
    OPTION_REAL(0, "log-scale", "X", &(o)->values.log_scale, 0, 1000, \
                "multiplies the natural logarithm and its offset")
// clang-format on

// Changes `front_end` by the options that `command` was given, and checks the result.
bool frontend_apply_options(FrontEnd *front_end, const FrontEndOptions *options,
                            const Command *command, Error *err);
