// The label files that a system is scored against.
#pragma once

#include "labels/labels.h"

// Any path may be NULL. Without strong labels, those that the stream carries are used.
typedef struct {
    const char *strong, *weak, *durations;
    bool allow_missing;
    LabelOptions reading; // for event lists too
} LabelPaths;

#define LABEL_OPTIONS(paths)                                                                       \
    OPTION_TEXT('r', "references", "STRONG", &(paths)->strong,                                     \
                "strong labels: a file, or a folder with a file per clip"),                        \
        OPTION_TEXT('d', "durations", "FILE", &(paths)->durations,                                 \
                    "a table of durations (default: those of the scores)"),                        \
        OPTION_FLAG(0, "allow-missing", &(paths)->allow_missing,                                   \
                    "count, rather than refuse, rows whose clip is missing or too short"),         \
        LABEL_READ_OPTIONS(&(paths)->reading)

// A part whose path is NULL was not given.
typedef struct {
    Labels strong, weak, durations;
    LabelPaths paths;
} LabelFiles;

// Free the files even after a failure.
bool label_files_read(LabelFiles *files, const LabelPaths *paths, Error *err);
void label_files_free(LabelFiles *files);
