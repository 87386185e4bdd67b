// Reads files, or stdin, as one checked stream: a header, whole clips, one end record.
// Concatenated streams must have matching headers, and their failure counts add up.
#pragma once

#include "stream/record.h"

typedef struct StreamReader StreamReader;

// No paths means stdin. Reads the first header, which must be of `kind` unless that is KIND_ANY.
// A live stream from a pipe outlasts Ctrl-C, SIGTERM and SIGHUP: it is read to its end or, after
// 2 s, given one.
StreamReader *stream_open(char *const *paths, int path_count, int kind, Error *err);
// The same for one pipe whose first bytes are already read. It takes over `fd` and `bytes`.
StreamReader *stream_adopt(char *const *path, int fd, char *bytes, size_t size, int kind,
                           Error *err);
void stream_close(StreamReader *reader);

// For a stage that was given --live: goes on as if the header had asked for it.
void stream_make_live(StreamReader *reader);

const Header *stream_header(const StreamReader *reader);
// The file being read, for messages.
const char *stream_path(const StreamReader *reader);

// The record is valid until the next call, with aligned and finite values. RECORD_END comes once,
// last. A cut stream, records out of order and a repeated clip name are errors that name the file.
bool stream_read(StreamReader *reader, Record *record, Error *err);
// Fails if `failed`, from RECORD_END, is not 0: the last word of every stage.
bool stream_complete(int64_t failed, Error *err);

// Where the values of the frames or tags record just read lie, as plain float32, for pread.
typedef struct {
    int path_index;
    int64_t offset;
    bool seekable;
} StreamPlace;
StreamPlace stream_values_place(const StreamReader *reader);
// From here on, values in a seekable file are neither read nor checked, and come as NULL. Unknown
// keys are then not fit to pass along.
void stream_skip_values(StreamReader *reader);
