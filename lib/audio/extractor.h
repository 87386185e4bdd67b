// Clips of samples to a log-mel stream, on threads, in constant memory. What is written depends
// neither on the threads nor on how the samples are dealt in.
// A call that returns false means that the output has failed, and nothing more can be done.
#pragma once

#include "audio/decoder.h"
#include "audio/relay.h"
#include "stream/record.h"

typedef struct Extractor Extractor;

// Writes the header, which must be a log-mel one.
Extractor *extractor_create(int fd, const Header *header, int threads, Error *err);
void extractor_free(Extractor *extractor);

// A clip in pieces.
bool extractor_begin(Extractor *extractor, const Record *start, int rate, Error *err);
bool extractor_feed(Extractor *extractor, const float *samples, int count, Error *err);
// Sends the frames that are ready, in groups of 4, where they would wait for a full job.
bool extractor_flush(Extractor *extractor, bool is_paced, Error *err);
// Makes one such group end after a clip's first `frames`.
void extractor_align_groups(Extractor *extractor, int frames);
// The audio that must come before another flush has anything to send; 0 if that is unknown.
double extractor_missing_seconds(const Extractor *extractor);
// A negative duration stands for that of the samples.
bool extractor_end(Extractor *extractor, const Record *end, Error *err);

// A whole clip from `decoder`, which it takes over. `path` is for messages and must stay valid.
// With `one_of_many`, a short clip is also decoded on another thread.
bool extractor_decode(Extractor *extractor, const Record *start, Decoder *decoder, const char *path,
                      bool one_of_many, Error *err);
// The same on this thread, which shows each piece to `tap` unless that is NULL. The caller keeps
// `decoder`.
bool extractor_decode_in_pieces(Extractor *extractor, const Record *start, Decoder *decoder,
                                const char *path, SampleSink *tap, void *context, Error *err);

// Passes a record along in its place.
bool extractor_pass(Extractor *extractor, const Record *record, Error *err);
// Reports an input's failure in its place, and counts it.
bool extractor_report(Extractor *extractor, const Error *failure, Error *err);
// The same for a message that is no failure.
bool extractor_note(Extractor *extractor, const Error *note, Error *err);
// Ends the stream, adding the failures counted here to end->failed.
bool extractor_finish(Extractor *extractor, Record *end, Error *err);
