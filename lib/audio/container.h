// Finds where audio starts and ends in the containers whose lengths libsndfile takes on trust.
// It decodes nothing.
#pragma once

#include "audio/bytes.h"

#define WAY_OUT "try: ffmpeg -i FILE -f wav - | wav2mel"

enum { MAX_CHUNKS = 4096 };

typedef enum {
    CONTAINER_WAVE, // RIFF, RIFX and RF64
    CONTAINER_OGG,
    CONTAINER_FLAC,
    CONTAINER_MPEG,
    CONTAINER_FOREIGN, // known, but not to libsndfile
    CONTAINER_OTHER,
} Container;

// Steps *origin over ID3 tags.
bool container_identify(Bytes *bytes, int64_t *origin, Container *container, Error *err);
// The name of the format at `origin` if it is one for ffmpeg, else NULL.
const char *foreign_format(Bytes *bytes, int64_t origin);
// Whether there are no bytes, or just a WAV header.
bool container_is_empty(Bytes *bytes);

// Writers that cannot seek back leave such a size in the header.
bool is_placeholder_size(uint64_t size);

// Where an AIFF, AU, W64 or CAF file ends by its header; -1 if it does not say.
int64_t container_stated_end(Bytes *bytes, int64_t origin);

enum { FLAC_TAIL = 1 << 19 }; // holds any frame that encoders write
// Whether a frame ends at `end`. The FLAC_TAIL bytes before it must not be released.
bool flac_ends_whole(Bytes *bytes, int64_t origin, int64_t end);

// The frames that a NIST SPHERE header promises, which libsndfile ignores; else -1.
int64_t sphere_frames(Bytes *bytes, int64_t origin);

enum { DECODER_SLACK = 4096 };
// Whether more than a decoder's slack and tags is left from `position` on.
bool has_unread_audio(Bytes *bytes, int64_t position);
