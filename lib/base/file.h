// Whole-file input, all-or-nothing output, and folder walks.
#pragma once

#include <stdio.h>

#include "base/file_roles.h"
#include "base/names.h"

// A descriptor for reading `path` ("-" is stdin), or -1 with the cause alone as the error. Every
// reader opens its files here, so that no output replaces them.
int input_open(const char *path, Error *err);
// Reads `path` ("-" is stdin) into memory that the caller frees, with a NUL after its end.
char *file_read(const char *path, size_t max_bytes, size_t *size, Error *err);

// Makes the folders before each slash of `path`, which it changes while it works.
bool make_parents(char *path, Error *err);

// A nameless temporary file in $TMPDIR or /var/tmp, for reading and writing, or -1. It holds piped
// input that must be read twice.
int spool_open(Error *err);
bool spool_write(int fd, const void *bytes, size_t size, Error *err);

// Output that appears under its name whole or not at all. "-", devices and pipes are written
// directly. A replaced file keeps its mode, and a link keeps pointing at it.
typedef struct {
    FILE *stream;
    char *path, *target, *temporary;
} OutputFile;

bool output_open(OutputFile *file, const char *path, Error *err);
// For a log that is read while it grows: it is written under its own name from the start.
bool output_open_growing(OutputFile *file, const char *path, Error *err);
// Flushes, syncs and renames. It releases the file whether or not that works.
bool output_commit(OutputFile *file, Error *err);
void output_discard(OutputFile *file);
// Whether `path` is stdout, a device or a pipe, which are written to and never replaced.
bool output_is_direct(const char *path);
// Removes an output that is no longer needed, if it is a regular file.
void output_remove(const char *path);

// Flushes, and reports any write to `stream` that has failed so far.
bool flush_checked(FILE *stream, const char *name, Error *err);

bool is_folder(const char *path);
bool is_regular_file(const char *path);
// The path that a chain of symbolic links ends at, which need not exist. The caller frees it.
char *path_follow_links(const char *path, Error *err);
const char *path_base(const char *path);
// The base name's last ".xyz", or "".
const char *path_extension(const char *path);
// Adds the files below `folder`, relative to it, in byte order per folder. Names that start
// with a dot are passed over, and so are FIFOs, sockets and devices, which could block for ever.
// Links are followed, except back into their own ancestors.
bool folder_walk(const char *folder, Names *files, Error *err);
// The same, but unless `unreadable` is NULL, a subfolder that cannot be listed is reported and
// counted there, and the walk goes on.
bool folder_walk_readable(const char *folder, Names *files, int *unreadable, Error *err);
