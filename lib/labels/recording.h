// Tells whether a name that could stand for a clip speaks of another recording. Names alone cannot
// say so, since recordings are moved and label files are named freely, so it takes evidence.
#pragma once

#include "base/names.h"

// Per clip, the audio file that its stream says it came from. Zero-initialise it.
typedef struct AudioPaths {
    char **items;
    int count;
    size_t capacity;
} AudioPaths;

// `path` may be NULL.
bool audio_paths_set(AudioPaths *paths, int clip, const char *path, Error *err);
// NULL if it is unknown, or if `paths` is.
const char *audio_paths_get(const AudioPaths *paths, int clip);
void audio_paths_free(AudioPaths *paths);

// Adds every folder in these paths, in lower case.
bool add_named_folders(const Names *paths, Names *folders, Error *err);
// `name` ends with `clip`, which was read from `audio`. `folders` are those of all names in the
// label file.
bool path_names_other_recording(const char *name, const char *clip, const char *audio,
                                const Names *folders);
// For the label file at `path`, which names no clip and is called `stem` without its endings.
// `audio` may be NULL.
bool file_names_other_recording(const char *path, const char *stem, const char *clip,
                                const char *audio);
