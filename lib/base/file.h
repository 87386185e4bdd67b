// Whole-file input, all-or-nothing output, and folder walks.
#pragma once

#include <stdio.h>

#include "base/names.h"

// Reads `path` ("-" is stdin) into memory that the caller frees, with a NUL after its end.
char *file_read(const char *path, size_t max_bytes, size_t *size, Error *err);

// Output that appears under its name whole or not at all. "-", devices and pipes are written
// directly.
typedef struct {
    FILE *stream;
    char *path, *temporary;
} OutputFile;

bool output_open(OutputFile *file, const char *path, Error *err);
// Flushes, syncs and renames. It releases the file whether or not that works.
bool output_commit(OutputFile *file, Error *err);
void output_discard(OutputFile *file);

// Flushes, and reports any write to `stream` that has failed so far.
bool flush_checked(FILE *stream, const char *name, Error *err);

bool is_folder(const char *path);
const char *path_base(const char *path);
// The base name's last ".xyz", or "".
const char *path_extension(const char *path);
// Adds the files below `folder`, relative to it, in byte order per folder. Names that start
// with a dot are passed over; links are followed, except back into their own ancestors.
bool folder_walk(const char *folder, Names *files, Error *err);
