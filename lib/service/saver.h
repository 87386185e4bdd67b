// Keeps the audio around live events, in events-cut's layout and within a size limit.
#pragma once

#include "service/notice.h"
#include "service/settings.h"

typedef struct Saver Saver;

// Told of each file once it is whole.
typedef void SavedSink(void *context, const char *class, const char *path);

// Makes the folder. Later trouble is reported, never returned: listening goes on regardless.
Saver *saver_create(const ListenSettings *settings, int rate, SavedSink *sink, void *context,
                    Error *err);
// 16-bit little-endian samples, which may be cut anywhere.
void saver_hear(Saver *saver, const char *bytes, size_t size);
void saver_take(Saver *saver, const Notice *notice);
// The source has ended: saves what is waiting, and counts seconds from 0 again.
void saver_end_session(Saver *saver);
void saver_free(Saver *saver);
