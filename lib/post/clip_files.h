// One output file per clip in a folder, each written whole or not at all.
#pragma once

#include "base/file.h"

// Set the first three, and leave the rest zero.
typedef struct {
    const char *folder;
    const char *suffix; // in place of the clip's audio extension
    bool flat;          // drops the folders in a clip's name
    Names used;
    OutputFile file;
} ClipFiles;

// Makes the folders on the way, and never leads out of `folder`. Two clips may not share a file,
// and one that exists is replaced only with --force.
FILE *clip_file_open(ClipFiles *files, const char *clip, Error *err);
bool clip_file_commit(ClipFiles *files, Error *err);
// Discards a file that is still open.
void clip_files_free(ClipFiles *files);
