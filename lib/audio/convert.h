// wav2mel's work: audio files, pipes and audio streams, one after another, to one log-mel stream.
#pragma once

#include "audio/decoder.h"
#include "audio/inputs.h"
#include "stream/frontend.h"

typedef struct {
    FrontEnd front_end;
    DecodeSettings decoding;
    enum { START_NONE, START_GIVEN, START_IN_NAME, START_IN_FILE, START_NOW } start;
    double start_time; // with START_GIVEN
    bool skip_empty;   // a file with no samples is noted, and is no failure
    bool live_implied; // as in the Header
    double dead_after; // as in MonitorSettings
    int first_frames;  // that a causal model needs for its first score; 0 for any other
    int threads;
} ConvertSettings;

// An input that fails is reported and counted in *failed, and the rest are still converted.
// False if the output fails.
bool convert_to_logmel(const Inputs *inputs, const ConvertSettings *settings, int fd,
                       int64_t *failed, Error *err);
