// Finds where audio starts and ends in the containers whose lengths libsndfile takes on trust.
// It decodes nothing.
#pragma once

#include "audio/bytes.h"

#define WAY_OUT "try: ffmpeg -i FILE -f wav - | wav2mel"

typedef enum {
    CONTAINER_WAVE, // RIFF, RIFX and RF64
    CONTAINER_OGG,
    CONTAINER_FLAC,
    CONTAINER_MPEG,
    CONTAINER_OTHER,
} Container;

// Steps *origin over ID3 tags. Fails on formats that libsndfile is known not to read.
bool container_identify(Bytes *bytes, int64_t *origin, Container *container, Error *err);

// Writers that cannot seek back leave such a size in the header.
bool is_placeholder_size(uint64_t size);

typedef struct {
    int64_t start, end; // of the samples, by the header
    bool big_endian, placeholder;
} WaveData;

bool wave_find_data(Bytes *bytes, int64_t origin, WaveData *data, Error *err);

typedef enum { FOLLOWED_BY_NOTHING, FOLLOWED_BY_SAMPLES, FOLLOWED_BY_WAVE } WaveSequel;
// What comes after the end that the header gives. Chunks of notes count as nothing.
WaveSequel wave_sequel(Bytes *bytes, const WaveData *data);

typedef enum { OGG_LAST, OGG_CHAINED, OGG_CUT, OGG_DAMAGED } OggEnding;
// Follows the pages of one link of a chain, in a file, to the position where it ends.
OggEnding ogg_find_end(Bytes *bytes, int64_t origin, int64_t *end);

enum { FLAC_TAIL = 1 << 19 }; // holds any frame that encoders write
// Whether a frame ends at `end`. The FLAC_TAIL bytes before it must not be released.
bool flac_ends_whole(Bytes *bytes, int64_t origin, int64_t end);

// The frames that a NIST SPHERE header promises, which libsndfile ignores; else -1.
int64_t sphere_frames(Bytes *bytes, int64_t origin);

enum { DECODER_SLACK = 4096 };
// Whether more than a decoder's slack and tags is left from `position` on.
bool has_unread_audio(Bytes *bytes, int64_t position);
