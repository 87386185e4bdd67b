// The names of events-cut's files: RECORDING_ONSET-OFFSET_ID_CLASS.wav. They say which event a
// file holds wherever it is moved, so the folder itself records what has been cut.
#pragma once

#include <stdint.h>

#include "base/names.h"

typedef struct {
    uint32_t recording; // from recording_id
    double onset, offset;
} CutPlace;

// A hash of the file's base name, size and some of its bytes. It stays when the file is moved.
bool recording_id(const char *path, uint32_t *id, Error *err);
// `class_folder` comes from class_to_folder. The caller frees the result.
char *cut_name(const char *recording_path, CutPlace place, const char *class_folder, Error *err);
// Reads "_ONSET-OFFSET_ID_" from `at` on. Returns what follows it, or NULL if it is not there.
const char *cut_name_read(const char *at, CutPlace *place);
// Whether `rest`, from cut_name_read, says that the file was cut for this class.
bool cut_name_has_class(const char *rest, const char *class_folder);

// The cuts anywhere below a folder. Zero-initialise it.
typedef struct {
    Names files;
    struct EarlierCut {
        CutPlace place;
        const char *file;  // from the folder on
        const char *class; // within `file`, up to its extension
    } * items;             // by recording and onset
    size_t count, capacity;
} EarlierCuts;

bool earlier_cuts_read(EarlierCuts *cuts, const char *folder, Error *err);
// The file of a cut that was made for this class, or lies in its folder, and overlaps the place by
// half of the shorter of the two; or NULL. A model that has learnt more finds a sound at slightly
// other times. The closest in time is taken.
const char *earlier_cuts_find(const EarlierCuts *cuts, CutPlace place, const char *class_folder);
void earlier_cuts_free(EarlierCuts *cuts);
