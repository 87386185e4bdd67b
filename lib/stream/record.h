// The records of a stream; see sedpipe-stream(5).
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "stream/frontend.h"
#include "stream/profile.h"

enum { MAX_CLASSES = 4096, MAX_WIDTH = 65536, MAX_HOP = 1 << 24, MAX_FRAME_CLOCK = 1 << 24 };

#define KIND_CHOICES "audio|log-mel|posterior|embedding"
enum { KIND_AUDIO, KIND_LOGMEL, KIND_POSTERIOR, KIND_EMBEDDING, KIND_ANY = -1 };

// Keys that this version does not know, still packed, for a stage to pass along.
typedef struct {
    const char *bytes;
    size_t size;
    int count; // of key-value pairs
} Extras;

typedef struct {
    int kind;      // KIND_*
    int width;     // floats per frame
    int hop, rate; // frame i starts at i * hop / rate seconds
    bool live;
    bool has_front_end;
    FrontEnd front_end;
    Names classes;       // a posterior stream's columns; elsewhere, those that labels may use
    Decision *decisions; // per class, for the scores as they are now; may be NULL
    Profiles profiles;   // the model's, for posterior-smooth to choose from
    Extras extras;
    // For frames that stand for the middles of overlapping patches: all but the first start this
    // many 1/rate seconds later, and the last runs to the clip's end.
    int lead;
    // The stream is live only because it comes from a pipe of raw samples, which may well be a
    // file's. Records are passed on at once, but no stage gives up accuracy to be early.
    bool live_implied;
} Header;

// Whether the user has asked for results as early as possible, at this stage or an earlier one.
static inline bool header_asks_live(const Header *header) {
    return header->live && !header->live_implied;
}

#define DOMAIN_CHOICES "unknown|synthetic|real"
enum { DOMAIN_UNKNOWN, DOMAIN_SYNTHETIC, DOMAIN_REAL };

typedef struct {
    double onset, offset;
    const char *label;
} ClipEvent;

// An empty list that is present says that nothing happens; an absent one says nothing.
typedef struct {
    const char *name;
    bool has_start_time;
    double start_time; // seconds since 1970-01-01T00:00:00 on the recorder's clock
    bool has_index;
    int64_t index; // position in an endless seeded source
    bool has_events;
    const ClipEvent *events;
    int event_count;
    bool has_tags;
    const char *const *tags;
    int tag_count;
    int domain;              // DOMAIN_*
    const char *source_path; // of the audio file; NULL if there is none
    int source_channel;      // the one that was taken, from 1; 0 for a mix of all
    int source_rate;         // the file's own samples per second; 0 if unknown
} ClipStart;

typedef enum {
    RECORD_CLIP_START,
    RECORD_TAGS, // covers the frames up to the next tags record or the clip's end
    RECORD_FRAMES,
    RECORD_CLIP_END,
    RECORD_OTHER, // of a type that this version does not know: all of it is in `extras`
    RECORD_END,
} RecordType;

// A record borrows its strings and values.
typedef struct {
    RecordType type;
    ClipStart clip;      // RECORD_CLIP_START
    const float *values; // RECORD_TAGS [width]; RECORD_FRAMES [frame_count][width]
    int frame_count;
    bool whole;      // RECORD_CLIP_END: the input was read to its end
    double duration; // RECORD_CLIP_END: seconds of source audio
    int64_t failed;  // RECORD_END: inputs that failed, here or upstream
    Extras extras;
} Record;

// Deep copies, for a stage that holds a record or a header past the next read.
bool header_copy(Header *to, const Header *from, Error *err);
void header_free(Header *header);
// One allocation, released with free().
Record *record_clone(const Record *record, int width, Error *err);

static inline size_t record_value_count(const Record *record, int width) {
    int rows = record->type == RECORD_FRAMES ? record->frame_count : record->type == RECORD_TAGS;
    return (size_t)rows * width;
}

// Seconds from one frame to the next.
static inline double frame_period(const Header *header) {
    return (double)header->hop / header->rate;
}

// When a frame starts.
static inline double frame_time(const Header *header, int64_t frame) {
    return (double)(frame * header->hop + (frame > 0 ? header->lead : 0)) / header->rate;
}

// When a frame starts, and the one before it ends, in a clip of `frame_count` frames.
static inline double frame_edge(const Header *header, int64_t frame, int64_t frame_count,
                                double duration) {
    double time = frame_time(header, frame);
    bool is_stretched = header->lead && frame > 0 && frame == frame_count;
    return time < duration && !is_stretched ? time : duration;
}
