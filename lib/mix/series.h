// A series of scenes, composed on threads and written in order, as a stream or as files.
#pragma once

#include "mix/scene.h"

typedef struct {
    long long start, count; // a count of 0 is endless
    const char *prefix;     // of the clips' names
    int domain;             // DOMAIN_*
    const char *folder;     // for WAV files and their tables; NULL writes a stream to `fd`
    int fd;
    const char *strong_path; // for the strong labels, instead of the folder's strong.tsv
    int threads;
} Series;

// The name of scene `index`, which the caller frees.
char *series_name(const Series *series, long long index, Error *err);
bool series_write(const Series *series, const Bank *bank, const MixSettings *settings, Error *err);
