// A range of bytes shown to libsndfile as a file, and the check that it gave all the audio there.
// A format that libsndfile does not read is shown to it as the WAV that ffmpeg makes of it.
#pragma once

#include <sndfile.h>

#include "audio/container.h"
#include "audio/decoder.h"
#include "audio/ffmpeg.h"
#include "audio/full_scale.h"
#include "audio/ogg.h"
#include "audio/wave.h"

// Zero-initialise it, but for `bytes`, and `ffmpeg` if that has been started on them.
typedef struct {
    Bytes bytes;
    Container container;
    int64_t origin, position, end; // in `bytes`; the end may be UNKNOWN_END
    bool keeps_bytes;              // of a pipe, so that section_seek can go back
    bool hides_length;             // while libsndfile guesses the format
    SNDFILE *file;
    SF_INFO info;
    int64_t frames;    // stored ones, read or passed over
    const char *quirk; // a harmless fault that the end has shown, or NULL

    int frame_size; // bytes, if the samples are read as raw ones; else 0
    WaveData wave;
    bool sequel_known;
    WaveSequel sequel;
    bool padded_24_bit;
    SlotLayout slot_layout;
    int64_t silence_left, silence_total; // frames that a triggered recording skipped
    OggLink ogg;
    bool is_later_link; // of an Ogg chain
    Ffmpeg ffmpeg;
} Section;

#define UNKNOWN_END ((int64_t)1 << 60)
enum { MAX_SURVEYED_PIPE = 16 << 20 }; // bytes that are searched ahead for the full scale

// Opens the audio at section->origin. The section must not move afterwards.
bool section_open(Section *section, const DecodeSettings *settings, Error *err);
// Once self->info is known: lets a pipe find out whether it is paced, if the settings ask.
void section_watch_pace(Section *section, const DecodeSettings *settings);
void section_close(Section *section);

// How many frames a read can ask for without having to wait for more than the first.
int section_at_hand(const Section *section, int wanted);
// Fills `values`, [*count][channels], with up to `wanted` frames; none at the end. False if what
// follows them is cut or damaged.
bool section_read(Section *section, float *values, int wanted, int *count, Error *err);
// Goes to `frame`, or to an earlier one, or stays: section->frames tells. Only lossless formats
// move, and a pipe only back to bytes that were kept.
bool section_seek(Section *section, int64_t frame, Error *err);

// What follows a WAV file's samples. In a pipe, it waits for that.
WaveSequel section_sequel(Section *section);
// The frames that the header promises, or -1.
int64_t section_promise(const Section *section);
// Called once libsndfile gives no more. May set section->quirk.
bool section_check_end(Section *section, Error *err);
