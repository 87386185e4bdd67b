// Decoding by an ffmpeg process, for the formats that libsndfile does not read. ffmpeg is found in
// PATH, starts without a shell, and may read one local file: no playlist and no network address.
#pragma once

#include <sys/types.h>

#include "audio/bytes.h"

// Zero-initialise it.
typedef struct {
    pid_t process; // 0 unless it runs
    int messages;  // while it runs, the file that takes its stderr
    int output;    // while it runs, the pipe of its stdout, or -1 once that has been handed over
} Ffmpeg;

// `bytes` is a file whose audio starts at `origin`. `format` names its format, for messages.
bool ffmpeg_start(Ffmpeg *ffmpeg, Bytes *bytes, int64_t origin, const char *format, Error *err);
// Replaces `bytes` by the pipe of the first sound track as WAV.
void ffmpeg_hand_over(Ffmpeg *ffmpeg, Bytes *bytes);
// Once the pipe has ended: waits for the process, and fails if it met an error.
bool ffmpeg_finish(Ffmpeg *ffmpeg, Error *err);
// Ends the process if it still runs.
void ffmpeg_stop(Ffmpeg *ffmpeg);
