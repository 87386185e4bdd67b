// The settings that turn audio into log-mel frames. They travel in stream headers and models.
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { MAX_BANDS = 1024 };

#define WINDOW_CHOICES "hamming|hann"
enum { WINDOW_HAMMING, WINDOW_HANN };

// htk:    corners on the HTK mel scale, sides straight in Hz, peak 1 (torchaudio).
// kaldi:  the same corners, sides straight in mels, peak 1 (Kaldi, TensorFlow).
// slaney: corners on Slaney's scale, sides straight in Hz, area 1 (librosa).
#define MEL_BANK_CHOICES "htk|kaldi|slaney"
enum { MEL_BANK_HTK, MEL_BANK_KALDI, MEL_BANK_SLANEY };

#define LOGARITHM_CHOICES "db|ln"
enum { LOGARITHM_DB, LOGARITHM_LN };

typedef struct {
    int rate;   // Hz
    int fft;    // samples in the transform
    int hop;    // samples
    int window; // WINDOW_*
    int bands;  // mel triangles
    int power;  // 1 sums magnitudes, 2 their squares
    double low_hz, high_hz;
    double floor_db, ceiling_db; // the limits of LOGARITHM_DB
    bool periodic;               // else the window is symmetric

    // A file may leave these out, which makes them zero.
    bool uncentred;    // frame i starts at sample i * hop, rather than being centred there
    int window_length; // samples, fewer than `fft`; 0 for as many
    // Uncentred frames lie wholly inside the audio, unless a network takes patches of `patch`
    // frames every `patch_hop`. Then the audio counts as filled with zeros to whole patches, and
    // the frames are those of the patches that start inside it. The rest are frontend_silence().
    int patch, patch_hop;
    double preemphasis; // sample i becomes x[i + 1] - preemphasis * x[i]; 0 for none
    int mel_bank;       // MEL_BANK_*
    int logarithm;      // LOGARITHM_*
    double log_epsilon, log_offset, log_scale; // LOGARITHM_LN: (ln(x + epsilon) + offset) * scale
} FrontEnd;

// Checks ranges and limits, naming the field.
bool frontend_check(const FrontEnd *front_end, Error *err);
// Fails with the first field that differs, and both values.
bool frontend_match(const FrontEnd *got, const FrontEnd *wanted, Error *err);
// Whether any field that a file may leave out is set.
bool frontend_has_options(const FrontEnd *front_end);

// The value of every band in digital silence.
float frontend_silence(const FrontEnd *front_end);
// How far a band well above silence rises when the audio gains 1 dB.
double frontend_value_per_db(const FrontEnd *front_end);

static inline int frontend_window_length(const FrontEnd *front_end) {
    return front_end->window_length ? front_end->window_length : front_end->fft;
}

// Samples by which frame i's window starts before sample i * hop.
static inline int frontend_lead(const FrontEnd *front_end) {
    int margin = (front_end->fft - frontend_window_length(front_end)) / 2;
    return front_end->uncentred ? 0 : front_end->fft / 2 - margin;
}

// Seconds from the clip's start.
typedef struct {
    double start, end;
} FrameSpan;

// The audio under the windows of `count` frames from `first` on. It may pass the clip's ends.
FrameSpan frontend_span(const FrontEnd *front_end, int64_t first, int64_t count);
