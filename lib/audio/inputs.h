// The audio files that a command line names, directly, in folders or in a list.
#pragma once

#include <stdio.h>

#include "base/names.h"

// Zero-initialise it.
typedef struct {
    Names paths;
    size_t name_offset;     // a clip's name is its path from here on
    int failed;             // operands and subfolders that were reported and left out
    const char *given_name; // or NULL: that of the clip at `renamed`
    int renamed;
} Inputs;

// With no operands and no list, the input is stdin. `raw` picks the endings that count in folders.
bool inputs_gather(Inputs *inputs, char *const *operands, int operand_count, const char *list,
                   bool raw, Error *err);
void inputs_free(Inputs *inputs);

// Gives `name`, which is borrowed, to the clip of stdin or of the only file.
bool inputs_rename(Inputs *inputs, const char *name, Error *err);
const char *inputs_clip_name(const Inputs *inputs, int index);
// Writes each input's path and its clip's name, each followed by a NUL.
bool inputs_print(const Inputs *inputs, FILE *out, Error *err);

// Adds the paths, from `folder` on, of the audio files below it, in sorted order.
bool find_audio_files(const char *folder, bool raw, Names *paths, Error *err);
