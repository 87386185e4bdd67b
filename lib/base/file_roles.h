// The rule that keeps a run from destroying files: an output is never an input or another output,
// and a file that a person may have edited is replaced only with --force.
//
//     inputs_note(command.operands, command.operand_count, err);
//     output_reserve(table_path, FILE_EDITABLE, err);
//     ... the work ...
//     output_open(&file, table_path, err);
//
// Files are told apart by device and inode, so links, hard links, stdin and stdout count. Whichever
// role comes second fails. input_open, file_read and output_open apply the rule themselves; the
// calls here let a run fail before its work. The record is the process's, and is thread-safe.
#pragma once

#include "base/error.h"

typedef enum {
    FILE_GENERATED, // only programs write such files (logs, audio): replaced freely
    FILE_DERIVED,   // a model or a plot: likewise, but never in the place of a table or a recording
    FILE_EDITABLE,  // labels and tables: replaced only with --force
    FILE_UPDATED,   // an input that is rewritten on purpose, as a model edited in place
    FILE_STATE,     // none of the inputs so far, but it may be read later, as a checkpoint is
} FileKind;

extern bool force_replacement;
#define OPTION_FORCE                                                                               \
    OPTION_FLAG(0, "force", &force_replacement, "replace existing labels and tables")

// Notes a file that will be read; "-" is stdin. NULL and missing files are passed over.
bool input_note(const char *path, Error *err);
bool inputs_note(char *const *paths, int count, Error *err);

// Claims `path` for one output and checks that it can be written, without touching it. Its folder
// must exist. "-" is stdout; NULL is passed over.
bool output_reserve(const char *path, FileKind kind, Error *err);

// For base/file.c. As input_note, but its error is the cause alone.
bool input_begin(const char *path, Error *err);
// These bracket the writing of `path`, which is reserved first if it has not been.
bool output_begin(const char *path, Error *err);
void output_end(const char *path, bool replaced);

// Forgets all inputs and outputs, as a new process would.
void file_roles_clear(void);
