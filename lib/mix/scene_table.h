// A table of labels that several runs add their scenes to. The rows of other scenes are kept byte
// for byte. Without --force an existing table is only continued: by a series with a later start,
// none of whose scenes it names.
#pragma once

#include "base/file.h"
#include "mix/series.h"

typedef struct {
    FILE *stream; // takes this run's rows; NULL until it is open
    const Series *series;
    const char *heading;
    char *path;
    OutputFile file;
    bool merges; // the rows are in `rows` until the end, and otherwise go straight to `file`
    char *rows;
    size_t size;
} SceneTable;

// Checks now that the table may be written. Free it even after a failure.
bool scene_table_open(SceneTable *table, const char *path, const char *heading,
                      const Series *series, Error *err);
bool scene_table_commit(SceneTable *table, Error *err);
void scene_table_free(SceneTable *table);
