// The program that delivers a source's audio: arecord, or ffmpeg.
#pragma once

#include "service/child.h"
#include "service/settings.h"

// Starts it, to write mono 16-bit samples at `rate` to `output`. Returns 0 on failure.
pid_t recorder_start(const ListenSettings *settings, int rate, int output, int errors, Error *err);
// One of its messages, without anything of `url` that may be a password.
Error recorder_message(const char *line, const char *url);
