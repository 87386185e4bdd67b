// The chunks of a WAV file (RIFF, RIFX or RF64) that starts at `origin`, and what recorders do
// with them that libsndfile does not know. It decodes nothing.
#pragma once

#include "audio/bytes.h"

typedef struct {
    int64_t start, size; // of the contents, by the chunk's header
} WaveChunk;

// In a pipe, it finds only chunks up to the samples.
bool wave_find_chunk(Bytes *bytes, int64_t origin, const char *name, WaveChunk *chunk);

typedef struct {
    int64_t rate;
    bool padded_24_bit;      // each sample has 24 bits in a slot of 4 bytes
    bool may_fill_low_bytes; // as in ALSA's header, which does not call the slot 32 bits wide
} WaveFormat;

bool wave_read_format(Bytes *bytes, int64_t origin, WaveFormat *format);

typedef struct {
    int64_t origin;     // of the file
    int64_t start, end; // of the samples, by the header
    bool big_endian, placeholder;
    bool triggered; // an AudioMoth may have put markers in the place of silence
} WaveData;

bool wave_find_data(Bytes *bytes, int64_t origin, WaveData *data, Error *err);
// Whether the samples stop at `end` only because the header counted itself into their size.
bool wave_size_includes_header(const WaveData *data, int64_t end);

typedef enum { FOLLOWED_BY_NOTHING, FOLLOWED_BY_SAMPLES, FOLLOWED_BY_WAVE } WaveSequel;
// What comes after the end that the header gives. Chunks of notes count as nothing.
WaveSequel wave_sequel(Bytes *bytes, const WaveData *data);

enum { MARKER_BYTES = 512, MARKER_SAMPLES = 256 };
// In a triggered file, the first marker that starts within `count` bytes from `position` on.
// Returns the bytes before it, or `count`; *silence is the samples that it stands for, or 0.
int64_t wave_find_marker(Bytes *bytes, const WaveData *data, int64_t position, int64_t count,
                         int64_t *silence);
