// A range of bytes shown to libsndfile as a file, and the check that it gave all the audio there.
#pragma once

#include <sndfile.h>

#include "audio/container.h"
#include "audio/decoder.h"

typedef struct {
    Bytes bytes;
    Container container;
    int64_t origin, position, end; // in `bytes`; the end may be UNKNOWN_END
    SNDFILE *file;
    SF_INFO info;
    int frame_size; // bytes, if the samples are read as raw ones; else 0
    WaveData wave;
    bool sequel_known;
    WaveSequel sequel;
    OggEnding ogg_ending;
} Section;

#define UNKNOWN_END ((int64_t)1 << 60)

// Opens the audio at section->origin. The section must not move afterwards.
bool section_open(Section *section, const DecodeSettings *settings, Error *err);
// The frames that the header promises, or -1.
int64_t section_promise(const Section *section);
// Called once libsndfile gives no more, after `frames` in all.
bool section_check_end(Section *section, int64_t frames, Error *err);
